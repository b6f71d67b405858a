// Searching by text or by example, within a query. With none of them, it shows every photo. Any search can become a concept.

import { get } from "./api.js";
import { makeConcept } from "./batches.js";
import { splitPart } from "./boxes.js";
import { wholeSwitch } from "./crops.js";
import { button, counted, el, isTouchOnly } from "./dom.js";
import { filterBar } from "./filters.js";
import { opener } from "./photo.js";
import { pictureOfPart } from "./pictures.js";
import { goTo } from "./places.js";
import { conceptIn } from "./query.js";
import { Selection } from "./selection.js";
import { ContactSheet } from "./sheet.js";
import { log, study } from "./store.js";

const MOST_FOUND = 600;

/** Photos that were picked out stay selected from one search to the next. */
const selection = new Selection();

export function searchView({ text, like, where = "" }) {
  if (!study.ready) return null;
  const isRanked = Boolean(text || like);
  const query = isRanked ? null : where;
  if (selection.where !== null && selection.where !== query) selection.clear();

  const input = el("input", {
    type: "search",
    value: text,
    maxlength: 500,
    "aria-label": "Search the photos",
    placeholder: study.reads_text ? "red bus at night" : "Open a photo to find similar ones",
  });
  const filters = filterBar(where, (own) => goTo("search", { ...(input.value.trim() ? { text: input.value.trim() } : { like }), where: own }));
  const onsubmit = (event) => {
    event.preventDefault();
    goTo("search", { text: input.value.trim(), where: filters.typed() });
  };

  const load = async (offset, limit) => {
    if (!isRanked) {
      const page = await get("photos", { where, stacked: true, offset, limit });
      return { ...page, items: page.images.map((image) => ({ image })) };
    }
    const found = await get("search", { text, like, where, stacked: true, limit: MOST_FOUND, boxes: true });
    const items = found.images.map((image, n) => ({ image, time: found.times?.[n], box: found.boxes?.[n], crop: found.crops?.[n] }));
    return { ...found, items: items.slice(offset, offset + limit) };
  };
  const sheet = new ContactSheet({
    load,
    filters,
    selection,
    tile: ({ image, time, box, crop }) => el("div", { class: "photo" }, opener(image, { time, box, crop })),
    unstack: (item) => item.stack.map((image) => (image === item.image ? item : { image })),
    empty: "No photo matches.",
    describe: (photos) => caption(counted(photos, "photo"), { text, like, where }),
    query: () => query,
    tools: isRanked ? [wholeSwitch(), button("Make this a concept", () => makeConcept(selection, { text, like }))] : [],
    subject: { text, like, concept: conceptIn(where, study.concepts.map(({ name }) => name)) },
  });

  // A query's photos follow this person's own actions. Those of a colleague would move them under the hand.
  const basis = () => `${study.photos} ${where && log.undo?.id}`;
  let shownFor = null;
  async function update() {
    const isDue = shownFor !== basis();
    shownFor = basis();
    if (isDue) await sheet.show();
    await sheet.recount();
  }

  const element = el(
    "section",
    {},
    el("h1", { class: "unseen" }, "Search"),
    el("form", { class: "search", role: "search", onsubmit }, input, el("button", { class: "primary" }, "Search")),
    sheet.element,
  );
  const focus = filters.focus ?? (!(isTouchOnly() && (isRanked || where)) && input);
  return { element, focus, open: update, update, close: () => sheet.close() };
}

function caption(photos, { text, like, where }) {
  if (!like) return [text ? `The best ${photos}.` : where ? `${photos} found.` : `All ${photos}.`];
  const { image, box } = splitPart(like);
  return [pictureOfPart(like), `The ${photos} most like ${box ? "this part of " : ""}${image}.`];
}
