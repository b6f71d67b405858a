// A grid of any number of photos, of which only those near the screen exist.

import { el } from "./dom.js";

const NARROWEST = { phone: 108, desk: 165 };
const GAP = 6;
const ASPECT = 1.15;
const SPARE_ROWS = 2;
/** Large, since a chunk that is read after a correction is of another order than those before it. */
const CHUNK = 5000;
/** Photos that scroll by faster than this have not been looked at. */
const LOOK_MS = 1500;
const REST_MS = 150;

export class Gallery {
  #chunks = new Map();
  #tiles = new Map();
  #total = 0;
  #columns = 1;
  #width = 0;
  #frame = 0;
  #dwelling = 0;
  #resting = 0;
  #lingeredOn = new WeakSet();

  /**
   * `load(offset, limit)` resolves to `{items, total}`, and `tile(item, index)` makes an element.
   * `scroller` is the element that scrolls, and `empty` what to say if there are no photos.
   * `onRest` is called when scrolling has stopped.
   */
  constructor({ scroller, load, tile, empty, onRest = () => {} }) {
    Object.assign(this, { scroller, load, tile, empty, onRest });
    this.element = el("div", { class: "gallery", onkeydown: (event) => this.#onKey(event) });
    this.closing = new AbortController();
    scroller.addEventListener("scroll", () => this.#soon(), { passive: true, signal: this.closing.signal });
    this.resizer = new ResizeObserver(() => this.#soon());
    this.resizer.observe(this.element);
  }

  /** Fetch the photos anew, and keep the place. Resolves to their number. */
  async refresh() {
    const chunks = new Map();
    const [first, last] = this.#wanted();
    const numbers = new Set([first, Math.max(first, last - 1)].map((index) => Math.floor(index / CHUNK)));
    for (const number of numbers) {
      const { items, total } = await this.load(number * CHUNK, CHUNK);
      chunks.set(number, items);
      this.#total = total;
    }
    const focused = this.#loaded(this.#indexOf(document.activeElement))?.image;
    this.#chunks = chunks;
    this.#tiles.clear();
    this.element.replaceChildren(...(this.#total ? [] : [el("p", { class: "muted" }, this.empty)]));
    this.element.role = this.#total ? "list" : null;
    this.#draw();
    const [, same] = [...this.#tiles].find(([index]) => this.#loaded(index).image === focused) ?? [];
    same?.querySelector("button").focus({ preventScroll: true });
    return this.#total;
  }

  /** The items that have a tile. */
  get shown() {
    return [...this.#tiles.keys()].map((index) => this.#loaded(index));
  }

  /** The items before this one that are on the screen, or have rested there. */
  lookedAt(index) {
    this.#noteOnScreen();
    return Array.from({ length: index }, (_, n) => this.#loaded(n)).filter((item) => this.#lingeredOn.has(item));
  }

  close() {
    clearTimeout(this.#dwelling);
    clearTimeout(this.#resting);
    this.closing.abort();
    this.resizer.disconnect();
    cancelAnimationFrame(this.#frame);
  }

  get #pitch() {
    return this.#width / ASPECT + GAP;
  }

  #loaded(index) {
    return this.#chunks.get(Math.floor(index / CHUNK))?.[index % CHUNK];
  }

  #indexOf(element) {
    return [...this.#tiles].find(([, tile]) => tile.contains(element))?.[0];
  }

  #noteOnScreen() {
    const screen = this.scroller.getBoundingClientRect();
    for (const [index, tile] of this.#tiles) {
      const { top, bottom } = tile.getBoundingClientRect();
      const [middle, item] = [(top + bottom) / 2, this.#loaded(index)];
      if (item && middle > screen.top && middle < screen.bottom) this.#lingeredOn.add(item);
    }
  }

  #soon() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** The first photo that should exist, and the one after the last. */
  #wanted() {
    const across = this.element.clientWidth + GAP;
    const narrowest = across < 600 ? NARROWEST.phone : NARROWEST.desk;
    this.#columns = Math.max(1, Math.floor(across / (narrowest + GAP)));
    this.#width = Math.max(across / this.#columns - GAP, 1);
    const above = this.scroller.getBoundingClientRect().top - this.element.getBoundingClientRect().top;
    const top = Math.max(0, Math.floor(above / this.#pitch) - SPARE_ROWS);
    const bottom = Math.ceil((above + this.scroller.clientHeight) / this.#pitch) + SPARE_ROWS;
    return [top * this.#columns, Math.max(top, bottom) * this.#columns];
  }

  #draw() {
    const [first, last] = this.#wanted();
    this.element.style.height = `${Math.ceil(this.#total / this.#columns) * this.#pitch}px`;
    for (const [index, tile] of this.#tiles) {
      if ((index >= first && index < last) || tile.contains(document.activeElement)) continue;
      tile.remove();
      this.#tiles.delete(index);
    }
    let previous = null;
    for (let index = first; index < Math.min(last, this.#total); index += 1) {
      const tile = this.#tiles.get(index) ?? this.#make(index, previous);
      if (!tile) continue;
      const [column, row] = [index % this.#columns, Math.floor(index / this.#columns)];
      Object.assign(tile.style, {
        left: `${column * (this.#width + GAP)}px`,
        top: `${row * this.#pitch}px`,
        width: `${this.#width}px`,
        height: `${this.#pitch - GAP}px`,
      });
      previous = tile;
    }
    clearTimeout(this.#dwelling);
    this.#dwelling = setTimeout(() => this.#noteOnScreen(), LOOK_MS);
    clearTimeout(this.#resting);
    this.#resting = setTimeout(this.onRest, REST_MS);
  }

  /** Tiles stay in order, which is the one that Tab and a screen reader follow. */
  #make(index, previous) {
    const item = this.#chunk(Math.floor(index / CHUNK))[index % CHUNK];
    if (!item) return null;
    const tile = this.tile(item, index);
    Object.assign(tile, { role: "listitem", ariaPosInSet: index + 1, ariaSetSize: this.#total });
    if (previous) previous.after(tile);
    else this.element.prepend(tile);
    this.#tiles.set(index, tile);
    return tile;
  }

  #chunk(number) {
    const chunks = this.#chunks;
    if (!chunks.has(number)) {
      chunks.set(number, []);
      this.load(number * CHUNK, CHUNK).then(({ items }) => {
        chunks.set(number, items);
        this.#soon();
      });
    }
    return chunks.get(number);
  }

  #onKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.#columns, ArrowDown: this.#columns }[event.key];
    const next = step && this.#tiles.get(this.#indexOf(event.target) + step);
    if (!next) return;
    event.preventDefault();
    next.querySelector("button").focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }
}
