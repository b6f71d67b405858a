// One concept: its finds, the photos around its cut, its likely misses, and what people said.

import { get } from "./api.js";
import { corrector, following, isDisputed, labelShown, whoSaid } from "./corrections.js";
import { wholeSwitch } from "./crops.js";
import { announce, button, byId, count, el, refill } from "./dom.js";
import { editConcept, removeConcept } from "./editing.js";
import { Gallery } from "./gallery.js";
import { opener } from "./photo.js";
import { address, conceptNamed, goTo } from "./places.js";
import { basis, figures, stepText } from "./quality.js";
import { currentEdition, freshen, readTags, study, tagOf } from "./store.js";

const MOST_SEEN = 2000;
const HOW_TO_CORRECT =
  "✓ and ✕ correct a photo, and a second click leaves it without your answer. Photos that you pass on the way count as probably right.";

const PARTS = {
  finds: ["Finds", "The surest come first.", "Nothing is tagged yet. Label a page to give the model a start."],
  cut: ["Around the cut", "The least sure tags, then the nearest photos that have none.", "No photo is in doubt."],
  misses: ["Likely misses", "Not tagged, the likeliest first.", "No miss is likely."],
  said: ["What people said", "Every photo that somebody has answered for.", "Nobody has answered yet."],
};

export function conceptView(place) {
  const { name = "", part = "finds" } = place;
  if (!conceptNamed(name) || !study.ready || !Object.hasOwn(PARTS, part)) return null;
  const [, explanation, empty] = PARTS[part];
  const [standing, caption] = [el("div", { class: "standing" }), el("p", { class: "muted", role: "status" })];
  const description = el("p", { class: "description" });
  // The order changes only when asked for, so that no photo moves away under a series of clicks.
  const reorder = button("Show the new order", open);
  let [isNotFound, orderedAt] = [false, null];

  const load = async (offset, limit) => {
    const page = await readTags(name, { view: part, offset, limit });
    isNotFound = part === "finds" && !page.total;
    return isNotFound ? readTags(name, { view: "cut", offset, limit }) : page;
  };
  // Whoever corrects a photo has passed over those before it. That tells how common the errors are.
  const passed = (index) => {
    const items = part === "said" ? [] : gallery.lookedAt(index).slice(-MOST_SEEN);
    const ids = (some) => some.map(({ image }) => image);
    return { seen: ids(items), seen_tagged: ids(items.filter(looksTagged)) };
  };
  const onRest = () => freshen(name, gallery.shown.map(({ image }) => image));
  const make = (item, index) => tile(item, () => passed(index));
  const gallery = new Gallery({ scroller: byId("view"), load, empty, tile: make, onRest });

  async function open() {
    orderedAt = currentEdition();
    const total = await gallery.refresh();
    const what = isNotFound ? "Not found. These come nearest, and are not tagged." : `${count(total)} in all. ${explanation}`;
    caption.textContent = total ? what : "";
    await update();
  }

  async function update() {
    description.textContent = conceptNamed(name)?.description;
    reorder.classList.toggle("primary", orderedAt !== currentEdition());
    const [{ concepts }] = await Promise.all([get("quality", { concept: name }), onRest()]);
    const [row] = concepts;
    const tagged = el("span", { class: "muted" }, `${count(row.tagged)} tagged. ${stepText(row)}`);
    refill(standing, figures(row), basis(row), tagged);
  }

  const tabs = Object.entries(PARTS).map(([own, [title]]) =>
    el("a", { href: address("concept", { name, part: own }), "aria-current": own === part }, title),
  );
  const element = el(
    "section",
    {},
    heading(name, description),
    standing,
    el("nav", { class: "tabs", "aria-label": "Photos of this concept" }, tabs),
    el("p", { class: "muted" }, HOW_TO_CORRECT),
    el("div", { class: "order" }, caption, wholeSwitch(), reorder),
    gallery.element,
  );
  const focus = place.part && tabs[Object.keys(PARTS).indexOf(part)];
  return { element, focus, open, update, close: () => gallery.close() };
}

function heading(name, description) {
  return el(
    "div",
    { class: "heading" },
    el("div", {}, el("h1", {}, name), description),
    button("Label this concept", () => goTo("label", { concept: name }), { class: "primary" }),
    button("Review", () => goTo("label", { review: name })),
    button("Edit", () => editConcept(conceptNamed(name))),
    button("Remove", () => removeConcept({ name })),
  );
}

/** A tile keeps the model's tag with which it was first shown, as that is what a passer-by has accepted. */
function looksTagged(item) {
  const { label, source, denied_in_part } = tagOf(item.concept, item.image);
  return Boolean(label ?? (item.label === null && !denied_in_part ? item.source : source));
}

function tile(item, seen) {
  const [note, open] = [el("span", { class: "note" }), opener(item.image, { concept: item.concept })];
  const picture = open.querySelector("img");
  const element = el("div", { class: "photo" }, open, note, corrector(item, { seen, crop: () => picture.crop }));
  picture.addEventListener("load", () => announce("tags"));
  let hadAnotherPlace = item.denied_in_part && item.source;
  return following(element, item, (tag) => {
    const hasAnotherPlace = tag.denied_in_part && tag.source;
    if (hasAnotherPlace && !hadAnotherPlace) picture.dispatchEvent(new Event("refill"));
    hadAnotherPlace = hasAnotherPlace;
    note.textContent = noteOn(tag, item);
    note.classList.toggle("disputed", isDisputed(tag.said));
    element.classList.toggle("untagged", !looksTagged(item));
    element.classList.toggle("denied", labelShown(tag, picture.crop) === 0);
  });
}

function noteOn({ label, said, source, denied_in_part }, item) {
  if (denied_in_part) return source ? "found elsewhere" : "not in this part";
  return whoSaid(said) || (label === null && !looksTagged(item) ? "not tagged" : "");
}
