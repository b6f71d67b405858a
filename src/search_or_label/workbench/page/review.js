// Choosing a concept to review.

import { byId, count, el } from "./dom.js";
import { keyOf } from "./keywords.js";

/** The filter leads to the others. */
const MOST_LISTED = 50;

export function chooseConcept(concepts, onChoice) {
  const [dialog, filter, list] = ["review", "review-filter", "review-list"].map(byId);
  const labelled = concepts.filter(({ answered }) => answered);
  const choose = (name) => {
    dialog.close();
    onChoice(name);
  };
  const row = ({ name, answered, found }) =>
    el(
      "button",
      { onclick: () => choose(name) },
      el("b", {}, name),
      el("span", { class: "muted" }, `${count(found)} of ${count(answered)}`),
    );
  const fill = () => {
    const typed = keyOf(filter.value);
    const matches = labelled.filter(({ name }) => keyOf(name).includes(typed));
    // Enter takes the first, and a name that is part of many others must not be cut off.
    matches.sort((a, b) => (keyOf(b.name) === typed) - (keyOf(a.name) === typed));
    const rows = matches.slice(0, MOST_LISTED).map(row);
    const more = matches.length - rows.length;
    if (more) rows.push(el("p", { class: "muted" }, `Type to find the other ${count(more)}.`));
    const none = labelled.length ? "No labelled concept has that name." : "There are no labels yet.";
    list.replaceChildren(...(rows.length ? rows : [el("p", { class: "muted" }, none)]));
  };
  filter.value = "";
  filter.oninput = fill;
  dialog.onkeydown = (event) => {
    const stops = [filter, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === filter) stops[1]?.click();
    else return;
    event.preventDefault();
  };
  fill();
  dialog.showModal();
}
