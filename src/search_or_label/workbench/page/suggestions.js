// What the photos seem to hold, with nothing typed: subjects to keep, and groups of similar photos to name.

import { get, pause } from "./api.js";
import { conceptLink } from "./cards.js";
import { button, count, counted, el, notify, refill } from "./dom.js";
import { newConcept } from "./editing.js";
import { keyOf } from "./keywords.js";
import { send } from "./outbox.js";
import { annotator } from "./person.js";
import { opener } from "./photo.js";
import { address, goTo, whereabouts } from "./places.js";
import { Lookout } from "./sight.js";
import { refresh, study } from "./store.js";
import { keywordListButton } from "./vocabulary.js";

const SHOWN = 4;

export const SUGGESTIONS = { part: "suggestions" };
export const wantsSuggestions = () => whereabouts().part === SUGGESTIONS.part;

export function suggestionsView() {
  const lookout = new Lookout();
  const body = el("div", {}, waiting("Looking at what your photos hold…", "The first time, this can take some minutes."));
  let [isClosed, subjects] = [false, null];

  async function open() {
    let reply = await get("suggestions", { wait: false });
    while (!reply.ready && !isClosed) {
      await pause();
      reply = await get("suggestions", { wait: false });
    }
    subjects = reply.suggestions.length > 0 && offer(reply.suggestions, lookout);
    const groups = reply.groups.length > 0 && unnamed(reply.groups, lookout);
    body.replaceChildren(...[!subjects && noSubjects(reply), subjects?.element, groups].filter(Boolean));
  }

  async function update() {
    if (subjects) subjects.show();
  }

  function close() {
    isClosed = true;
    lookout.close();
  }

  const { photos, photos_to_come: toCome } = study;
  const source = toCome ? `the first ${count(photos)} photos` : counted(photos, "photo");
  const lead = `The model’s guesses from ${source}, not checked yet. Nothing is exported until you keep it.`;
  const element = el(
    "section",
    { class: "suggestions" },
    el(
      "div",
      { class: "heading" },
      el("div", {}, el("h1", {}, "What your photos hold"), el("p", { class: "muted" }, lead)),
      toCome > 0 && button("Look again", () => goTo("home", SUGGESTIONS), { title: "At all photos that have been read by now" }),
      button("Add a concept", () => newConcept()),
      keywordListButton(),
    ),
    body,
  );
  // Concepts that came another way lead to their tags. Keeping one has changed the address, so the others stay.
  const isOutdated = () => !study.ready || (study.concepts.length > 0 && !wantsSuggestions());
  return { element, open, update, close, isOutdated };
}

export const waiting = (what, note) =>
  el("div", { class: "waiting", role: "status" }, el("progress", { "aria-label": what }), el("b", {}, what), el("p", { class: "muted" }, note));

function noSubjects({ reads_text: readsText, groups }) {
  const way = groups.length ? "Name a group below" : "Add a concept";
  let words = `No ${study.concepts.length ? "further " : ""}everyday subject stands out. ${way}, or use a keyword list of your field.`;
  if (!readsText) words = `This study’s features read no text, so they cannot name a subject. ${way}, or pick examples under Search.`;
  return el("div", { class: "advice" }, el("p", {}, words), button("Look at the photos", () => goTo("search")));
}

/** A subject stays in its place when it is kept. Whether it is follows from the study, so an undo shows too. */
function offer(suggestions, lookout) {
  const sending = new Set();
  const cards = suggestions.map((own) => subject(own, () => keep([own.name]), lookout));
  const caption = el("p", { class: "muted", role: "status" });
  const keepAll = button("", () => keep(left), { class: "keep-all" });
  const onward = button("See the tags", () => study.concepts.length && goTo("home"));
  let left = [];

  async function keep(wanted) {
    const names = wanted.filter((name) => left.includes(name));
    if (!names.length) return;
    const what = `Keep ${names.length === 1 ? names[0] : counted(names.length, "suggestion")}`;
    history.replaceState(null, "", address("home", SUGGESTIONS));
    for (const name of names) sending.add(name);
    show();
    try {
      await send(what, "suggestions", { body: { names, annotator: await annotator() } });
      await refresh();
    } catch (refusal) {
      notify(`Not saved: ${what}. ${refusal.message}`);
    }
    for (const name of names) sending.delete(name);
    show();
  }

  function show() {
    const known = new Set(study.concepts.flatMap((own) => [own.name, ...own.former_names].map(keyOf)));
    const isConcept = (name) => known.has(keyOf(name));
    left = suggestions.map(({ name }) => name).filter((name) => !isConcept(name) && !sending.has(name));
    for (const card of cards) card.show({ isKept: !left.includes(card.name), isConcept: isConcept(card.name) });
    const kept = cards.length - left.length;
    if (kept) refill(caption, `${count(kept)} of ${count(cards.length)} kept`);
    else refill(caption, counted(cards.length, "subject"), el("span", {}, ", the commonest first"));
    keepAll.textContent = left.length ? `Keep ${kept ? "the other" : "all"} ${count(left.length)}` : "All kept";
    keepAll.ariaDisabled = !left.length;
    onward.ariaDisabled = !study.concepts.length;
    keepAll.classList.toggle("primary", !kept);
    onward.classList.toggle("primary", kept > 0);
  }
  show();
  const list = el("ul", { class: "offers" }, cards.map((card) => card.element));
  return { element: el("div", {}, el("div", { class: "order" }, caption, keepAll, onward), list), show };
}

function subject({ name, count: photos, images, path }, onKeep, lookout) {
  const [title, keep] = [el("h2", { title: path.join(" › ") }), button("", onKeep)];
  const element = card(images, el("div", {}, title, about(photos)), keep, lookout);

  function show({ isKept, isConcept }) {
    refill(title, isConcept ? conceptLink(name) : name);
    element.classList.toggle("kept", isKept);
    keep.textContent = isKept ? "✓ Kept" : "Keep";
    keep.ariaLabel = `${isKept ? "Kept" : "Keep"} ${name}`;
    keep.ariaDisabled = isKept;
  }
  return { name, element, show };
}

function unnamed(groups, lookout) {
  const group = ({ count: photos, images }, index) => {
    const name = button("Name this", () => newConcept({ examples: images.slice(0, SHOWN) }));
    name.ariaLabel = `Name this: group ${index + 1}`;
    return card(images, el("div", {}, el("h3", {}, `Group ${index + 1}`), about(photos)), name, lookout);
  };
  return el(
    "div",
    { class: "groups" },
    el("h2", {}, "Similar photos with no name"),
    el("p", { class: "muted" }, "Name a group, and its concept starts from the photos that you see here."),
    el("ul", { class: "offers" }, groups.map(group)),
  );
}

const about = (photos) => el("p", { class: "muted" }, `${photos > 1 ? "about " : ""}${counted(Number(photos.toPrecision(2)), "photo")}`);

function card(images, words, action, lookout) {
  const strip = el("div", { class: "finds" });
  const element = el("li", {}, el("header", {}, words, action), strip);
  lookout.watch(element, () => strip.hasChildNodes() || strip.append(...images.slice(0, SHOWN).map((image) => opener(image))));
  return element;
}
