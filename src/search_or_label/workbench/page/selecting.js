// Selecting in a gallery by mouse, finger and keys.

import { count, notify } from "./dom.js";
import { onStroke } from "./grid.js";

/** More ids would not fit into a request. */
const LONGEST_RANGE = 30_000;

export class Selecting {
  /** Where a range starts: its `item`, the `state` that it gives, how to `restore` what was before it, and its `end`. */
  #anchor = null;

  constructor(gallery, selection) {
    Object.assign(this, { gallery, selection });
    const { element } = gallery;
    // On the way down, so that a click that selects does not open the photo as well.
    element.addEventListener("click", (event) => this.#onClick(event), { capture: true });
    element.addEventListener("keydown", (event) => this.#onKey(event));
    // Firefox clicks a button when Space comes up.
    element.addEventListener("keyup", (event) => isSpaceOnPicture(event) && event.preventDefault());
    onStroke(element, (tile) => this.#beginDrag(tile), { tiles: ".photo", controls: ".corrector, .stack" });
    element.addEventListener("pointermove", (event) => element.hasPointerCapture(event.pointerId) && this.#scrollTowards(event.clientY));
    addEventListener("reselection", () => this.dropAnchor(), { signal: gallery.closing.signal });
  }

  /** The next range starts anew. */
  dropAnchor() {
    this.#anchor = null;
  }

  /** Resolves to the items from one index to another, or to null if they are too many. */
  async itemsBetween(first, last) {
    if (last - first < LONGEST_RANGE) return this.gallery.listing.between(first, last);
    notify(`At most ${count(LONGEST_RANGE)} photos can be picked out. For more, write a query under Search, and select all.`);
    return null;
  }

  #start(item, state = this.selection.stateOf(item) !== true) {
    this.#anchor = { item, state, restore: this.selection.saved() };
    return this.#extend(item);
  }

  async #extend(end) {
    const [anchor, { listing }] = [this.#anchor, this.gallery];
    anchor.end = end;
    const ends = [anchor.item, end].map((item) => listing.indexOf(item));
    const items = await this.itemsBetween(Math.min(...ends), Math.max(...ends));
    if (!items || this.#anchor !== anchor || anchor.end !== end) return;
    anchor.restore();
    this.selection.set(items, anchor.state);
  }

  #onClick(event) {
    // Enter opens a photo even while others are selected. Its click has no `detail`.
    const picks = event.detail && (this.selection.count || event.shiftKey || event.ctrlKey || event.metaKey);
    if (!event.target.closest(picks ? ".select, .open" : ".select")) return;
    event.stopPropagation();
    const item = this.gallery.itemOf(event.target);
    this.gallery.focus(item);
    if (event.shiftKey && this.#anchor) this.#extend(item);
    else this.#start(item);
  }

  #onKey(event) {
    const [from, to] = [event.target, document.activeElement].map((element) => this.gallery.itemOf(element));
    if (isSpaceOnPicture(event)) {
      event.preventDefault();
      if (!event.repeat) this.#start(from);
    } else if (event.shiftKey && from !== to) {
      if (this.#anchor?.end !== from || !this.#anchor.state) this.#start(from, true);
      this.#extend(to);
    }
  }

  /** A press is a click until it reaches another tile. */
  #beginDrag(tile) {
    const first = this.gallery.itemOf(tile);
    let last = null;
    const cross = (crossed) => {
      const item = this.gallery.itemOf(crossed);
      if (item === (last ?? first)) return;
      if (!last || !this.#anchor) this.#start(first);
      last = item;
      this.gallery.focus(item);
      this.#extend(item);
    };
    const cancel = () => {
      if (!last) return;
      this.#anchor?.restore();
      this.dropAnchor();
    };
    return { cross, cancel };
  }

  #scrollTowards(y) {
    const { scroller } = this.gallery;
    const { top, bottom } = scroller.getBoundingClientRect();
    scroller.scrollBy(0, Math.min(0, y - top) + Math.max(0, y - bottom));
  }
}

const isSpaceOnPicture = (event) => event.key === " " && event.target.matches(".open");
