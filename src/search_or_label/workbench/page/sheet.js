// What a search and a concept share: filters, a toolbar, and a gallery whose photos can be selected and whose stacks open.

import { get, Refusal } from "./api.js";
import { batchButtons, NO_CHECK } from "./batches.js";
import { button, byId, count, counted, el } from "./dom.js";
import { Gallery } from "./gallery.js";
import { Selecting } from "./selecting.js";
import { currentEdition } from "./store.js";

export class ContactSheet {
  #caption = el("p", { class: "muted caption idle", role: "status" });
  #count = el("b", { role: "status" });
  #selectAll = button("Select all", () => this.selectAll(), { class: "select-all", disabled: "" });
  #toolbar = null;
  #shownAt = null;

  /**
   * `load`, `tile`, `empty` and `onRest` are for the `Gallery`, and `subject` is for the batches.
   * `unstack(item)` resolves to the items of a stack's photos, and `describe(photos)` gives the caption's parts.
   * `query()` is the one that the photos match and no others do, or null. `tools` are the view's own buttons.
   */
  constructor({ load, tile, empty, onRest, subject, unstack, describe, query, tools, filters, selection }) {
    Object.assign(this, { unstack, describe, query, filters, selection });
    const [scroller, isLooking] = [byId("view"), () => !selection.count];
    this.gallery = new Gallery({ scroller, load, empty, onRest, isLooking, tile: (item) => this.#dress(tile(item), item) });
    this.selecting = new Selecting(this.gallery, selection);
    const clear = button("×", () => selection.clear(), { class: "quiet", "aria-label": "Clear the selection", title: "Clear (Esc)" });
    this.#toolbar = el(
      "div",
      { class: "toolbar" },
      this.#caption,
      el("div", { class: "selected" }, clear, el("p", {}, this.#count, el("span", { class: "muted" }, NO_CHECK))),
      el("div", { class: "tools idle" }, tools),
      el("div", { class: "tools batches", role: "group", "aria-label": "With the selection" }, batchButtons(selection, subject)),
      this.#selectAll,
    );
    this.element = el("div", { class: "sheet" }, filters.element, this.#toolbar, this.gallery.element);
    const { signal } = this.gallery.closing;
    addEventListener("selection", () => this.#showSelection(), { signal });
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    this.#showSelection();
  }

  /** Whether the study has changed since the photos were fetched. */
  get isOutdated() {
    return this.#shownAt !== currentEdition();
  }

  /** Fetch the photos, or say why the server will not give them. */
  async show() {
    this.#shownAt = currentEdition();
    this.#caption.textContent ||= "Searching…";
    try {
      await this.gallery.refresh();
      this.filters.showProblem();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.filters.showProblem(error.message);
    }
    const { photos } = this.gallery.listing;
    this.selecting.dropAnchor();
    this.#caption.replaceChildren(...(photos ? this.describe(photos) : []));
    this.#selectAll.disabled = !photos;
  }

  async selectAll() {
    // A query must not select other photos than those on show.
    if (this.query() && this.isOutdated) await this.show();
    const [where, { listing }] = [this.query(), this.gallery];
    if (!listing.length) return;
    this.selecting.dropAnchor();
    if (where !== null) this.selection.setAll(where, listing.photos);
    else this.selection.set((await this.selecting.itemsBetween(0, listing.length - 1)) ?? [], true);
  }

  /** Keep the count of a selection by query true. */
  async recount() {
    const { where } = this.selection;
    if (where === null) return;
    const { total } = await get("photos", { where, limit: 1 });
    if (this.selection.where === where) this.selection.recount(total);
  }

  close() {
    this.gallery.close();
  }

  #dress(tile, item) {
    // Space on the picture does the same, so Tab need not stop here.
    const check = el("button", { type: "button", class: "select", role: "checkbox", tabindex: -1, "aria-label": "Select" });
    check.ariaChecked = this.selection.stateOf(item);
    tile.querySelector(".open").after(check, ...(item.stack || item.member === 0 ? [this.#stackButton(item)] : []));
    tile.classList.toggle("stacked", Boolean(item.stack));
    tile.classList.toggle("unstacked", Boolean(item.within));
    return tile;
  }

  #stackButton(item) {
    const { length } = (item.within ?? item).stack;
    return button(el("span", {}, count(length)), () => this.#toggleStack(item), {
      class: "stack",
      title: item.stack ? "Open the stack (S)" : "Close the stack (S)",
      "aria-label": `Stack of ${counted(length, "photo")}`,
      "aria-expanded": !item.stack,
    });
  }

  async #toggleStack(item, control = ".stack") {
    const { listing } = this.gallery;
    if (item.within) listing.close(item.within);
    else listing.open(item, await this.unstack(item));
    this.gallery.draw();
    this.gallery.focus(listing.at(listing.indexOf(item)), control);
  }

  #showSelection() {
    const { selection, gallery } = this;
    if (selection.count) gallery.forgetLooks();
    else if (document.activeElement.closest(".selected, .batches")) this.#selectAll.focus({ preventScroll: true });
    this.element.classList.toggle("selecting", selection.count > 0);
    for (const own of this.#toolbar.querySelectorAll(".batches button")) own.disabled = !selection.count;
    this.#count.textContent = selection.count ? `${count(selection.count)} selected` : "";
    for (const [item, tile] of gallery.tiles) tile.querySelector(".select").ariaChecked = selection.stateOf(item);
  }

  #onKey(event) {
    const { target, ctrlKey, metaKey, altKey } = event;
    if (altKey || target.closest("dialog") || (target.matches("input") && target.value)) return;
    const [key, item] = [`${ctrlKey || metaKey ? "Ctrl " : ""}${event.key?.toLowerCase()}`, this.gallery.itemOf(target)];
    if (key === "Ctrl a") this.selectAll();
    else if (key === "escape") this.selection.clear();
    else if (key === "s" && (item?.stack || item?.within)) this.#toggleStack(item, ".open");
    else return;
    event.preventDefault();
  }
}
