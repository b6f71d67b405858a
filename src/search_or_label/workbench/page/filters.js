// The query over a gallery: a field that has it, and filters that write it.

import { get } from "./api.js";
import { choose, conceptOffers } from "./choosing.js";
import { button, byId, counted, el, isTouchOnly, prose } from "./dom.js";
import { openForm } from "./forms.js";
import { keyOf } from "./keywords.js";
import { daysIn, termsOf, withConcept, withDays, withFolder, withoutTerm } from "./query.js";

/** A new query builds the view anew. This control of it then gets the focus back. */
let lastUsed = null;

/** `go` is called with each new query. Filters start from what the field has, be it entered or not. */
export function filterBar(where, go) {
  const input = el("input", {
    type: "search",
    value: where,
    maxlength: 2000,
    spellcheck: false,
    autocapitalize: "off",
    "aria-label": "Query",
    "aria-describedby": "mistake",
    placeholder: "Query",
  });
  const goFrom = (control) => (query) => {
    lastUsed = control;
    go(query);
  };
  const controls = { Query: isTouchOnly() ? null : input };
  for (const [name, ask] of Object.entries({ Concept: askConcept, Folder: askFolder, Date: askDays })) {
    controls[name] = button(name, () => ask(input.value, goFrom(name)), { "aria-label": `Filter by ${name.toLowerCase()}` });
  }
  const chip = (term) =>
    button(el("span", {}, term), () => goFrom("Concept")(withoutTerm(input.value, term)), { "aria-label": `Drop ${term}` });
  const onsubmit = (event) => {
    event.preventDefault();
    goFrom("Query")(input.value.trim());
  };
  const [terms, mistake] = [el("div", { class: "terms" }, termsOf(where).map(chip)), el("div", { id: "mistake", role: "alert" })];
  const element = el("form", { class: "filters", onsubmit }, controls.Concept, controls.Folder, controls.Date, input, terms, mistake);

  /** Below its first line, a message may have the query and a pointer into it. */
  function showProblem(message = "") {
    const [words, ...lines] = message.split("\n");
    const pointer = lines.length > 0 && el("pre", { tabindex: 0 }, lines.join("\n"));
    mistake.replaceChildren(message && el("div", { class: "problem" }, prose(words), pointer));
    input.ariaInvalid = terms.hidden = Boolean(pointer);
    if (pointer) pointer.scrollLeft = (pointer.scrollWidth * lines.at(-1).indexOf("^")) / lines[0].length - pointer.clientWidth / 2;
  }

  const focus = controls[lastUsed];
  lastUsed = null;
  input.setSelectionRange(where.length, where.length);
  return { element, focus, showProblem, typed: () => input.value.trim() };
}

function askConcept(query, go) {
  const question = { title: "Filter by concept", hint: "Its synonyms find it too.", noun: "concept", offers: conceptOffers };
  choose({ ...question, verbs: ["With", "Without"] }, ({ name }, verb) => go(withConcept(query, name, verb === "With")));
}

async function askFolder(query, go) {
  const folders = (await get("filters")).folders.map(({ name, count }) => ({ name, key: keyOf(name), detail: counted(count, "photo") }));
  const offers = (text) => folders.filter(({ key }) => key.includes(keyOf(text)));
  const hint = folders.length ? "The folders inside it count too." : "All photos are in one folder.";
  choose({ title: "Filter by folder", hint, noun: "folder", offers, verbs: ["Show"] }, ({ name }) => go(withFolder(query, name)));
}

async function askDays(query, go) {
  const { first_date, last_date } = await get("filters");
  byId("days-hint").textContent = first_date
    ? `The photos are from ${first_date} to ${last_date}. You may leave either end open.`
    : "No photo is known to have a date.";
  openForm("days", daysIn(query), (days) => go(withDays(query, days)));
}
