// The first view: the concepts with their finds and their quality, and the one thing to do next.

import { get, pause, post } from "./api.js";
import { conceptCards } from "./cards.js";
import { button, count, counted, el, prose, refill } from "./dom.js";
import { editConcept, newConcept } from "./editing.js";
import { goTo } from "./places.js";
import { percent, range } from "./quality.js";
import { startRun } from "./runs.js";
import { Lookout } from "./sight.js";
import { refresh, study } from "./store.js";
import { SUGGESTIONS, suggestionsView, waiting, wantsSuggestions } from "./suggestions.js";
import { conceptTree } from "./tree.js";
import { keywordListButton } from "./vocabulary.js";

/** More concepts are shown as a tree. */
const MOST_CARDS = 20;
/** Figures that come this soon are waited for, which saves a flicker. */
const PATIENCE_MS = 200;

export async function homeView(actions) {
  const state = () => JSON.stringify([study.ready, study.generation, study.concepts]);
  const builtFrom = state();
  const isOutdated = () => state() !== builtFrom;
  if (!study.ready) return { element: whileReading(), isOutdated };
  if (!study.concepts.length || wantsSuggestions()) return suggestionsView();

  const coming = get("quality");
  const early = await Promise.race([coming, pause(PATIENCE_MS)]);
  const lookout = new Lookout();
  const list = study.concepts.length > MOST_CARDS ? conceptTree(lookout, early?.concepts) : conceptCards(lookout);
  const top = el("div", { class: "overview" }, waiting("The tags are being worked out…", "With many photos and concepts, the first time can take a minute."));

  function show({ overview, concepts }) {
    if (overview) refill(top, ...summary(overview, concepts, actions));
    list.show(concepts);
  }

  async function follow(quality) {
    show(await quality);
    await lookout.again();
  }

  async function open() {
    list.open?.();
    if (!early) await follow(coming);
  }

  // A slow first reply must not overwrite a later one.
  const update = () => follow(Promise.allSettled([coming]).then(() => get("quality")));

  if (early) show(early);
  const element = el(
    "section",
    {},
    el("h1", { class: "unseen" }, "The tags"),
    top,
    tileAdvice(),
    el(
      "div",
      { class: "heading" },
      el("h2", {}, counted(study.concepts.length, "concept")),
      button("Suggestions", () => goTo("home", SUGGESTIONS), { title: "What else the photos hold" }),
      button("Add a concept", () => newConcept()),
      keywordListButton(),
      button("Run", startRun, { title: "Take in new photos and downloads" }),
      study.goal === "audit" ? button("Leave the audit", actions.endAudit) : button("Audit", actions.audit),
      button("Count", actions.count, { title: "How many photos show a concept, with an interval" }),
      button("Export", actions.export),
    ),
    list.element,
  );
  return { element, focus: list.focus, open, update, isOutdated, close: () => lookout.close() };
}

/** It stays empty unless the server has found that tiles should pay. */
function tileAdvice() {
  const element = el("div", { class: "advice tile-advice", hidden: "" });
  get("tiles").then(({ advice }) => {
    if (!advice) return;
    const turnOn = async () => {
      await post("tiles", { space: advice.space, tiles: advice.tiles });
      element.replaceChildren(el("p", { role: "status" }, "Tiles are on. You can go on labelling, and the tags will improve when the run ends. To turn them off, take “tiles” out of study.yaml."));
      await refresh();
    };
    element.append(el("p", {}, advice.text), button("Turn tiles on", turnOn));
    element.hidden = false;
  }, () => {});
  return element;
}

function whileReading() {
  const { concepts } = study;
  const next = concepts.length
    ? `Then you will see which of them show your ${counted(concepts.length, "concept")}.`
    : "Then you will see what they hold. Meanwhile you can name a concept, such as dog or beach.";
  return el(
    "section",
    { class: "ending" },
    el("h1", {}, "Your photos are being read"),
    el("p", {}, `That is needed only once. ${next}`),
    el("div", { class: "row" }, button("Add a concept", () => newConcept(), { class: "primary" }), keywordListButton()),
    concepts.length <= MOST_CARDS && el("div", { class: "row" }, concepts.map((own) => button(own.name, () => editConcept(own)))),
  );
}

function summary({ tags, checked, caveat, next_step: step, advice, proof, unproved, audit }, concepts, actions) {
  const figure = (value, text, note) => el("div", {}, el("b", {}, value), text, el("br"), note);
  const share = ({ value, low, high }, text) =>
    figure(percent(value), checked.tags < tags ? `${text}, where checked` : text, range(low, high));
  const unchecked = el("div", { class: "wide" }, el("b", {}, "Not checked yet"), "A few answers will show how many are right.");
  const doubtful = concepts.find((row) => row.next_step === "review");
  let [label, act] = {
    label: ["Start labelling", actions.label],
    review: ["Start the review", () => goTo("label", { review: doubtful.concept })],
    audit: ["Audit", actions.audit],
    done: ["Export the tags", actions.export],
  }[step];
  if (study.counting) [label, act, advice] = ["See the count", actions.count, `Until you leave the count of ${study.counting.query}, Label asks only about its sample.`];
  if (audit?.outcome === "open") [label, act] = ["Go on with the audit", actions.label];
  if (audit?.outcome === "proved") [label, act] = ["Export the tags", actions.export];
  if (audit?.outcome === "out_of_reach") [label, act] = ["Leave the audit", actions.endAudit];
  return [
    el(
      "div",
      { class: "cards" },
      figure(count(tags), "tags", `among ${counted(study.photos, "photo")}`),
      checked.tags ? [share(checked.precision, "are right"), share(checked.recall, "are found")] : unchecked,
    ),
    el(
      "div",
      { class: "advice" },
      el(
        "p",
        {},
        prose(audit?.report ?? `${proof || unproved} ${advice}`.trim()),
        proof !== "" && el("span", { class: "muted" }, " The figures here are of today’s tags."),
        caveat !== "" && el("span", { class: "muted" }, ` ${caveat}`),
      ),
      button(label, () => act(), { class: "primary", "data-concept": doubtful?.concept }),
    ),
  ];
}
