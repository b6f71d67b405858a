// A grid of any number of photos, of which only those near the screen exist.

import { el } from "./dom.js";
import { Listing } from "./listing.js";

const NARROWEST = { phone: 108, desk: 165 };
const GAP = 6;
const ASPECT = 1.15;
const SPARE_ROWS = 2;
/** Photos that scroll by faster than this have not been looked at. */
const LOOK_MS = 1500;
const REST_MS = 150;

export class Gallery {
  listing = new Listing();
  /** By item. */
  tiles = new Map();
  #coming = null;
  #columns = 1;
  #width = 0;
  #frame = 0;
  #dwelling = 0;
  #resting = 0;
  #lingeredOn = new WeakSet();

  /**
   * `load` is for the `Listing`, and `tile(item)` makes an element. `scroller` is the element that scrolls,
   * and `empty` what to say if there are no photos. `onRest` is called when scrolling has stopped.
   * Photos count as looked at only while `isLooking()`.
   */
  constructor({ scroller, load, tile, empty, isLooking, onRest = () => {} }) {
    Object.assign(this, { scroller, load, tile, empty, isLooking, onRest });
    this.element = el("div", { class: "gallery", onkeydown: (event) => this.#onKey(event) });
    this.closing = new AbortController();
    scroller.addEventListener("scroll", () => this.#soon(), { passive: true, signal: this.closing.signal });
    this.resizer = new ResizeObserver(() => this.#soon());
    this.resizer.observe(this.element);
  }

  /** Fetch the photos anew, and keep the place. */
  async refresh() {
    const [listing, [first, last]] = [new Listing(this.load), this.#wanted()];
    this.#coming = listing;
    await listing.between(first, Math.max(first, last - 1));
    if (this.#coming !== listing) return;
    const focused = this.itemOf(document.activeElement)?.image;
    this.listing = listing;
    this.tiles.clear();
    this.element.replaceChildren(...(listing.length ? [] : [el("p", { class: "muted" }, this.empty)]));
    this.element.role = listing.length ? "list" : null;
    this.draw();
    this.focus(this.shown.find(({ image }) => image === focused));
  }

  /** The items that have a tile. */
  get shown() {
    return [...this.tiles.keys()];
  }

  itemOf(element) {
    return this.shown.find((item) => this.tiles.get(item).contains(element));
  }

  focus(item, control = "button") {
    this.tiles.get(item)?.querySelector(control).focus({ preventScroll: true });
  }

  /** The items before this one that are on the screen, or have rested there. */
  lookedAt(item) {
    this.#noteOnScreen();
    const before = Array.from({ length: this.listing.indexOf(item) }, (_, index) => this.listing.at(index));
    return before.filter((own) => this.#lingeredOn.has(own));
  }

  forgetLooks() {
    this.#lingeredOn = new WeakSet();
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

  #noteOnScreen() {
    if (!this.isLooking()) return;
    const screen = this.scroller.getBoundingClientRect();
    for (const [item, tile] of this.tiles) {
      const { top, bottom } = tile.getBoundingClientRect();
      const middle = (top + bottom) / 2;
      if (middle > screen.top && middle < screen.bottom) this.#lingeredOn.add(item);
    }
  }

  #soon() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.draw());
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

  draw() {
    const [{ listing }, [first, last]] = [this, this.#wanted()];
    this.element.style.height = `${Math.ceil(listing.length / this.#columns) * this.#pitch}px`;
    for (const [item, tile] of this.tiles) {
      const index = listing.indexOf(item);
      const isNeeded = (index >= first && index < last) || tile.contains(document.activeElement);
      if (isNeeded && listing.at(index) === item) continue;
      this.tiles.delete(item);
      tile.remove();
    }
    const indexes = Array.from({ length: Math.min(last, listing.length) - first }, (_, n) => first + n);
    const items = indexes.map((index) => listing.at(index)).filter(Boolean);
    if (items.length < indexes.length) listing.between(first, indexes.at(-1)).then((come) => come.length > items.length && this.#soon());
    const focusedAbove = this.shown.find((item) => listing.indexOf(item) < first);
    for (const [n, item] of items.entries()) if (!this.tiles.has(item)) this.#make(item, items[n - 1] ?? focusedAbove);
    for (const [item, tile] of this.tiles) this.#place(tile, listing.indexOf(item));
    clearTimeout(this.#dwelling);
    this.#dwelling = setTimeout(() => this.#noteOnScreen(), LOOK_MS);
    clearTimeout(this.#resting);
    this.#resting = setTimeout(this.onRest, REST_MS);
  }

  /** Tiles stay in order, which is the one that Tab and a screen reader follow. */
  #make(item, previous) {
    const tile = Object.assign(this.tile(item), { role: "listitem" });
    if (previous) this.tiles.get(previous).after(tile);
    else this.element.prepend(tile);
    this.tiles.set(item, tile);
  }

  #place(tile, index) {
    const [column, row] = [index % this.#columns, Math.floor(index / this.#columns)];
    Object.assign(tile, { ariaPosInSet: index + 1, ariaSetSize: this.listing.length });
    Object.assign(tile.style, {
      left: `${column * (this.#width + GAP)}px`,
      top: `${row * this.#pitch}px`,
      width: `${this.#width}px`,
      height: `${this.#pitch - GAP}px`,
    });
  }

  #onKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.#columns, ArrowDown: this.#columns }[event.key];
    const next = step && this.listing.at(this.listing.indexOf(this.itemOf(event.target)) + step);
    if (!this.tiles.has(next)) return;
    event.preventDefault();
    this.focus(next);
    this.tiles.get(next).scrollIntoView({ block: "nearest" });
  }
}
