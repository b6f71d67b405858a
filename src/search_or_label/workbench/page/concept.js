// One concept: its finds, the photos around its cut, its likely misses, and what people said.

import { get } from "./api.js";
import { corrector, whoSaid } from "./corrections.js";
import { button, byId, count, el } from "./dom.js";
import { editConcept, removeConcept } from "./editing.js";
import { Gallery } from "./gallery.js";
import { opener } from "./photo.js";
import { basis, figures, stepText } from "./quality.js";
import { address, goTo, study } from "./study.js";

const MOST_SEEN = 2000;
const HOW_TO_CORRECT =
  "✓ and ✕ correct a photo, and a second click takes that back. Photos that you pass on the way count as probably right.";

const PARTS = {
  finds: ["Finds", "The surest come first.", "Nothing is tagged yet. Label a page to give the model a start."],
  cut: ["Around the cut", "The least sure tags, then the nearest photos that have none.", "No photo is in doubt."],
  misses: ["Likely misses", "Not tagged, the likeliest first.", "No miss is likely."],
  said: ["What people said", "Every photo that somebody has answered for.", "Nobody has answered yet."],
};

export function conceptView({ name, part = "finds" }) {
  const concept = study.concepts.find((own) => own.name === name);
  if (!concept || !study.ready || !Object.hasOwn(PARTS, part)) return null;
  const [, explanation, empty] = PARTS[part];
  const [standing, caption] = [el("div", { class: "standing" }), el("p", { class: "muted", role: "status" })];
  let isNotFound = false;
  // The order changes only when asked for, so that no photo moves away under a series of clicks.
  const reorder = button("Show the new order", refresh);
  reorder.hidden = true;
  const corrected = () => {
    reorder.hidden = false;
    return showStanding();
  };
  const load = async (offset, limit) => {
    let page = await get("tags", { concept: name, view: part, offset, limit });
    isNotFound = part === "finds" && !page.total;
    if (isNotFound) page = await get("tags", { concept: name, view: "cut", offset, limit });
    const items = page.images.map((image, n) => ({
      image,
      concept: name,
      source: page.sources[n],
      label: page.labels[n],
      said: page.said[n],
    }));
    return { items, total: page.total };
  };
  // Whoever corrects a photo has passed over those before it. That tells how common the errors are.
  const passed = (index) => {
    const items = part === "said" ? [] : gallery.lookedAt(index).slice(-MOST_SEEN);
    const ids = (some) => some.map(({ image }) => image);
    return { seen: ids(items), seen_tagged: ids(items.filter(({ source }) => source)) };
  };
  const make = (item, index) => tile(item, corrected, () => passed(index));
  const gallery = new Gallery({ scroller: byId("view"), load, empty, tile: make });

  async function refresh() {
    const total = await gallery.refresh();
    const what = isNotFound ? "Not found. These come nearest, and are not tagged." : `${count(total)} in all. ${explanation}`;
    caption.textContent = total ? `${what} ${HOW_TO_CORRECT}` : "";
    reorder.hidden = true;
    await showStanding();
  }

  async function showStanding() {
    const [row] = (await get("quality", { concept: name })).concepts;
    standing.replaceChildren(figures(row), basis(row), el("span", { class: "muted" }, stepText(row)));
  }

  const tabs = Object.entries(PARTS).map(([own, [title]]) =>
    el("a", { href: address("concept", { name, part: own }), "aria-current": own === part }, title),
  );
  const element = el(
    "section",
    {},
    heading(concept),
    standing,
    el("nav", { class: "tabs", "aria-label": "Photos of this concept" }, tabs),
    caption,
    gallery.element,
    el("div", { class: "reorder" }, reorder),
  );
  return { element, refresh, close: () => gallery.close() };
}

function heading(concept) {
  return el(
    "div",
    { class: "heading" },
    el("div", {}, el("h1", {}, concept.name), el("p", { class: "description" }, concept.description)),
    button("Label this concept", () => goTo("label", { concept: concept.name }), { class: "primary" }),
    button("Review", () => goTo("label", { review: concept.name })),
    button("Edit", () => editConcept(concept)),
    button("Remove", () => removeConcept(concept)),
  );
}

function tile(item, onCorrected, seen) {
  const words = whoSaid(item.said) || (item.label === null && !item.source && "not tagged");
  const note = words && el("span", { class: "note" }, words);
  const open = opener(item.image, onCorrected, { concept: item.concept });
  const element = el("div", { class: item.source ? "photo" : "photo untagged" }, open, note);
  const onSaved = (label) => {
    element.classList.toggle("untagged", !(label ?? item.source));
    if (note) note.remove();
    onCorrected();
  };
  element.append(corrector(item, onSaved, seen));
  return element;
}
