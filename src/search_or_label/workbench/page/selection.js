// Which photos are selected: some by their ids, or all that match a query but for some.

import { partOf } from "./boxes.js";
import { announce } from "./dom.js";
import { photosOf } from "./listing.js";

/** The event "selection" tells of each change, and "reselection" of one that replaces all of it. */
export class Selection {
  /** By photo, the part of it that was shown. Under a query, these are the photos that are left out. */
  #listed = new Map();
  #matches = 0;
  where = null;

  get count() {
    return this.where === null ? this.#listed.size : Math.max(0, this.#matches - this.#listed.size);
  }

  /** As the routes take it. */
  get photos() {
    const images = [...this.#listed.keys()];
    return this.where === null ? { images } : { where: this.where, but: images };
  }

  /** The ids of the photos or their parts. A query has none. */
  get parts() {
    return this.where === null ? [...this.#listed.values()] : [];
  }

  /** True or false, or "mixed" for a stack of which some are selected. */
  stateOf(item) {
    const states = new Set(photosOf(item).map((image) => this.#listed.has(image) === (this.where === null)));
    return states.size > 1 ? "mixed" : states.has(true);
  }

  set(items, isSelected) {
    for (const item of items) {
      for (const image of photosOf(item)) {
        if (isSelected !== (this.where === null)) this.#listed.delete(image);
        else this.#listed.set(image, partOf(image, item.crop && { ...item.box, time: item.time }));
      }
    }
    announce("selection");
  }

  setAll(where, matches) {
    this.#become(where, matches, []);
    announce("reselection");
  }

  /** A query's matches change with the tags. */
  recount(matches) {
    this.#become(this.where, matches, this.#listed);
  }

  clear() {
    this.setAll(null, 0);
  }

  /** Returns a function that brings the selection back to what it is now. */
  saved() {
    const state = [this.where, this.#matches, [...this.#listed]];
    return () => this.#become(...state);
  }

  #become(where, matches, listed) {
    [this.where, this.#matches, this.#listed] = [where, matches, new Map(listed)];
    announce("selection");
  }
}
