// One concept: its finds, the photos around its cut, its likely misses, and what people said.

import { get } from "./api.js";
import { allShow, corrector, following, isDisputed, knownTags, whoSaid } from "./corrections.js";
import { wholeSwitch } from "./crops.js";
import { announce, button, count, el, refill } from "./dom.js";
import { editConcept, removeConcept } from "./editing.js";
import { filterBar } from "./filters.js";
import { opener } from "./photo.js";
import { address, conceptNamed, goTo } from "./places.js";
import { basis, figures, stepText } from "./quality.js";
import { allOf, quoted } from "./query.js";
import { Selection } from "./selection.js";
import { ContactSheet } from "./sheet.js";
import { freshen, readTags, study, tagOf } from "./store.js";

const MOST_SEEN = 2000;
const HOW_TO_CORRECT = "✓ and ✕ correct a photo, and a second click leaves it without your answer.";
const WHAT_PASSING_SAYS = " Photos that you pass on the way count as probably right.";

const PARTS = {
  finds: ["Finds", "The surest come first.", "Nothing is tagged yet. Label a page to give the model a start."],
  cut: ["Around the cut", "The least sure tags, then the nearest photos that have none.", "No photo is in doubt."],
  misses: ["Likely misses", "Not tagged, the likeliest first.", "No miss is likely."],
  said: ["What people said", "Every photo that somebody has answered for.", "Nobody has answered yet."],
};

export function conceptView(place) {
  const { name = "", part = "finds", where = "" } = place;
  if (!conceptNamed(name) || !study.ready || !Object.hasOwn(PARTS, part)) return null;
  const [, explanation, empty] = PARTS[part];
  const [standing, description] = [el("div", { class: "standing" }), el("p", { class: "description" })];
  const filters = filterBar(where, (query) => goTo("concept", { name, part: place.part, where: query }));
  // The order changes only when asked for, so that no photo moves away under a series of clicks.
  const reorder = button("Show the new order", open);
  let isNotFound = false;

  const load = async (offset, limit) => {
    const read = (view) => readTags(name, { view, where, stacked: true, offset, limit });
    const page = await read(part);
    isNotFound = part === "finds" && !page.total;
    return isNotFound ? read("cut") : page;
  };
  const unstack = async (item) => {
    await freshen(name, item.stack);
    return item.stack.map((image) => (image === item.image ? item : tagOf(name, image))).filter(Boolean);
  };
  // Whoever corrects a photo has passed over those before it. That tells how common the errors are,
  // unless a filter has chosen the photos.
  const passed = (item) => {
    const items = part === "said" || where ? [] : sheet.gallery.lookedAt(item).slice(-MOST_SEEN);
    return { seen: ids(items), seen_tagged: ids(items.filter(looksTagged)) };
  };
  const onRest = () => freshen(name, ids(sheet.gallery.shown.flatMap(knownTags)));
  const sheet = new ContactSheet({
    load,
    unstack,
    onRest,
    filters,
    tile: (item) => tile(item, () => passed(item)),
    empty: where ? "None of these photos matches the query." : empty,
    describe: (photos) => [isNotFound ? "Not found. These come nearest, and are not tagged." : `${count(photos)} in all. ${explanation}`],
    query: () => (part === "finds" && !isNotFound ? allOf([quoted(name), where]) : null),
    tools: [wholeSwitch(), reorder],
    selection: new Selection(),
    subject: { concept: name },
  });

  async function open() {
    await sheet.show();
    await update();
  }

  async function update() {
    description.textContent = conceptNamed(name)?.description;
    reorder.classList.toggle("primary", sheet.isOutdated);
    const [{ concepts }] = await Promise.all([get("quality", { concept: name }), onRest(), sheet.recount()]);
    const [row] = concepts;
    const tagged = el("span", { class: "muted" }, `${count(row.tagged)} tagged. ${stepText(row)}`);
    refill(standing, figures(row), basis(row), tagged);
  }

  const tabs = Object.entries(PARTS).map(([own, [title]]) =>
    el("a", { href: address("concept", { name, part: own, where }), "aria-current": own === part }, title),
  );
  const element = el(
    "section",
    {},
    heading(name, description),
    standing,
    el("nav", { class: "tabs", "aria-label": "Photos of this concept" }, tabs),
    el("p", { class: "muted" }, HOW_TO_CORRECT, !where && WHAT_PASSING_SAYS),
    sheet.element,
  );
  const focus = filters.focus ?? (place.part && tabs[Object.keys(PARTS).indexOf(part)]);
  return { element, focus, open, update, close: () => sheet.close() };
}

const ids = (items) => items.map(({ image }) => image);

function heading(name, description) {
  return el(
    "div",
    { class: "heading" },
    el("div", {}, el("h1", {}, name), description),
    button("Label this concept", () => goTo("label", { concept: name }), { class: "primary" }),
    button("Review", () => goTo("label", { review: name })),
    button("Count", () => goTo("count", { query: quoted(name) })),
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
    element.classList.toggle("denied", allShow(item, 0, picture.crop));
  });
}

function noteOn({ label, said, source, denied_in_part }, item) {
  if (denied_in_part) return source ? "found elsewhere" : "not in this part";
  return whoSaid(said) || (label === null && !looksTagged(item) ? "not tagged" : "");
}
