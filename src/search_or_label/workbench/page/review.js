// Choosing a concept to review.

import { byId, count, el } from "./dom.js";
import { keyOf } from "./keywords.js";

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
    const rows = labelled.filter(({ name }) => keyOf(name).includes(keyOf(filter.value))).map(row);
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
