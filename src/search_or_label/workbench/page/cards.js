// A card for each of a few concepts, and the parts that a row of the tree has too.

import { following } from "./corrections.js";
import { counted, el, refill } from "./dom.js";
import { opener } from "./photo.js";
import { address } from "./places.js";
import { basis, figures, stepText } from "./quality.js";
import { freshen, readTags, study } from "./store.js";

const FINDS = 5;

/** `show` takes the rows of `GET /api/quality`. */
export function conceptCards(lookout) {
  const cards = new Map(study.concepts.map(({ name }) => [name, card(name, lookout)]));
  const show = (rows) => {
    for (const row of rows) cards.get(row.concept)?.show(row);
  };
  return { element: el("ul", { class: "concepts" }, [...cards.values()].map((own) => own.element)), show };
}

/** Its figures follow every change. */
function card(concept, lookout) {
  const [facts, strip, standing] = [el("span", { class: "beside" }), finds(concept), el("div", { class: "outlook" })];
  const header = el("header", {}, el("h3", {}, conceptLink(concept)), facts);
  const element = el("li", { "data-concept": concept }, header, strip.element, standing);
  lookout.watch(element, strip.look);

  function show(row) {
    refill(facts, basis(row), el("span", { class: "muted" }, tagged(row)));
    refill(standing, figures(row), stepLink(row));
  }
  return { element, show };
}

export const conceptLink = (name) => el("a", { href: address("concept", { name }) }, name);

export const tagged = (row) => (row.tagged ? counted(row.tagged, "photo") : "Not found");

export function stepLink(row) {
  const focus = { label: { concept: row.concept }, review: { review: row.concept } }[row.next_step];
  if (!focus) return el("p", { class: "step muted" }, stepText(row));
  return el("a", { class: "step", href: address("label", focus) }, stepText(row));
}

/** A concept's surest photos, one of each stack, which the first `look` fetches. They stay, and show what has been said of them. */
export function finds(concept) {
  const element = el("div", { class: "finds" });
  let images = null;

  async function fetch() {
    let { items } = await readTags(concept, { stacked: true, limit: FINDS });
    const isFound = items.length > 0;
    if (!isFound) ({ items } = await readTags(concept, { view: "cut", stacked: true, limit: FINDS }));
    const note = el("p", { class: "muted" }, items.length ? "The nearest, which are not tagged:" : "Nothing found yet.");
    element.classList.toggle("nearest", !isFound);
    refill(element, !isFound && note, items.map(find));
    return items.map(({ image }) => image);
  }

  async function look() {
    // The concept may be gone by now, which the view finds out by itself. The next look tries again.
    images ??= fetch().catch(() => {
      images = null;
      return [];
    });
    await freshen(concept, await images);
  }
  return { element, look };
}

function find(item) {
  const element = opener(item.image, { concept: item.concept });
  return following(element, item, ({ label }) => {
    element.dataset.label = label === item.label ? "" : (label ?? "");
  });
}
