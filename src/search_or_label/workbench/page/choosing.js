// A dialog in which one of thousands of concepts or folders is found by typing.

import { byId, el } from "./dom.js";
import { openForm } from "./forms.js";
import { completions, keyOf } from "./keywords.js";
import { study } from "./store.js";

/** Typing leads to the others. */
const MOST_OFFERED = 50;

const [input, list] = ["choice-text", "choice-list"].map(byId);

/**
 * `offers(text)` gives what fits a text, best first: each with a `name`, and perhaps a `detail`. One that
 * `isNear` is never chosen unasked. `act` gets the chosen offer, and the one of the `verbs` that was pressed.
 */
export function choose({ title, hint, noun, offers, verbs }, act) {
  let offered = [];
  const submit = (verb, n) => el("button", { name: "verb", value: verb, class: n ? null : "primary" }, verb);
  const buttons = verbs.map(submit);
  byId("choice-title").textContent = title;
  byId("choice-hint").textContent = hint;
  byId("choice-verbs").replaceChildren(...buttons);
  input.placeholder = input.ariaLabel = `Find a ${noun}`;
  input.oninput = () => {
    offered = offers(input.value).slice(0, MOST_OFFERED);
    list.replaceChildren(...(offered.length ? offered.map(option) : [el("p", { class: "muted" }, `No ${noun} fits.`)]));
    list.scrollTop = 0;
    for (const own of buttons) own.disabled = !offered.length;
  };
  openForm("choice", {}, ({ offer, verb }) => act(offered[offer], verb));
  input.oninput();
}

function option({ name, detail, isNear }, n) {
  const radio = el("input", { type: "radio", name: "offer", value: n, required: "", checked: n || isNear ? null : "" });
  return el("label", { class: "check" }, radio, el("b", {}, name), el("span", { class: "muted" }, detail));
}

/** The concepts that have a name or a synonym like `text`. With no text, `first` leads them all. */
export function conceptOffers(text, { first, mayBeNew = false } = {}) {
  const typed = keyOf(text);
  const all = typed ? completions(text, study.concepts, []) : study.concepts.toSorted((a, b) => (b.name === first) - (a.name === first));
  const known = all.filter(({ isNew }) => !isNew).map((concept) => ({ ...concept, detail: detailOf(concept, typed) }));
  const fresh = mayBeNew && all[0]?.isNew ? [{ ...all[0], detail: "a new concept" }] : [];
  return [...known.filter(({ isNear }) => !isNear), ...fresh, ...known.filter(({ isNear }) => isNear)];
}

function detailOf({ name, aliases, path }, typed) {
  const synonym = typed && !keyOf(name).includes(typed) && aliases.find((alias) => keyOf(alias).includes(typed));
  return [synonym && `also ${synonym}`, path.slice(0, -1).join(" › ")].filter(Boolean).join(" · ");
}

input.addEventListener("keydown", (event) => {
  const [step, radios] = [{ ArrowUp: -1, ArrowDown: 1 }[event.key], [...list.querySelectorAll("input")]];
  const next = step && radios[radios.findIndex((radio) => radio.checked) + step];
  if (!next) return;
  event.preventDefault();
  next.checked = true;
  next.parentElement.scrollIntoView({ block: "nearest" });
});
