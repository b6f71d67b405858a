// The first view: every concept with its finds and its quality, and the one thing to do next.

import { get, post } from "./api.js";
import { following } from "./corrections.js";
import { button, count, counted, el, prose, refill } from "./dom.js";
import { editConcept, newConcept } from "./editing.js";
import { opener } from "./photo.js";
import { address, goTo } from "./places.js";
import { basis, figures, percent, range, stepText } from "./quality.js";
import { startRun } from "./runs.js";
import { freshen, readTags, refresh, study } from "./store.js";

const FINDS = 5;

export async function homeView(actions) {
  const { generation, concepts: listed } = study;
  const isOutdated = () => generation !== study.generation || JSON.stringify(listed) !== JSON.stringify(study.concepts);
  const quality = study.ready && listed.length > 0 && (await get("quality"));
  if (!quality?.overview) return { element: firstSteps(), isOutdated };
  const cards = new Map(quality.concepts.map(({ concept }) => [concept, card(concept)]));
  const top = el("div", { class: "overview" });
  const show = ({ overview, concepts }) => {
    if (overview) refill(top, ...summary(overview, concepts, actions));
    for (const row of concepts) cards.get(row.concept)?.show(row);
  };
  show(quality);
  // Finding a concept's photos takes a moment, so it waits until its card is in sight.
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      watcher.unobserve(target);
      cards.get(target.dataset.concept).showFinds();
    }
  });
  for (const own of cards.values()) watcher.observe(own.element);
  const element = el(
    "section",
    {},
    el("h1", { class: "unseen" }, "The tags"),
    top,
    tileAdvice(),
    el(
      "div",
      { class: "heading" },
      el("h2", {}, counted(cards.size, "concept")),
      button("Add a concept", () => newConcept()),
      button("Run", startRun, { title: "Take in new photos and downloads" }),
      study.goal === "audit" ? button("Leave the audit", actions.endAudit) : button("Audit", actions.audit),
      button("Export", actions.export),
    ),
    el("ul", { class: "concepts" }, [...cards.values()].map((own) => own.element)),
  );
  async function update() {
    show(await get("quality"));
    for (const [concept, own] of cards) await freshen(concept, own.images);
  }
  return { element, update, isOutdated, close: () => watcher.disconnect() };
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

function firstSteps() {
  const state = study.ready
    ? `${counted(study.photos, "photo")} are ready.`
    : "Your photos are being read, which is needed only once. Meanwhile:";
  return el(
    "section",
    { class: "ending" },
    el("h1", {}, "What do you want to tag?"),
    el("p", {}, `${state} Name a concept, such as dog or beach${study.ready ? ", or find a few photos of it" : ""}.`),
    el(
      "div",
      { class: "row" },
      button("Add a concept", () => newConcept(), { class: "primary" }),
      study.ready && button("Look at the photos", () => goTo("search")),
    ),
    el("div", { class: "row" }, study.concepts.map((own) => button(own.name, () => editConcept(own)))),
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
  if (audit?.outcome === "open") [label, act] = ["Go on with the audit", actions.label];
  if (audit?.outcome === "proved") [label, act] = ["Export the tags", actions.export];
  if (audit?.outcome === "out_of_reach") [label, act] = ["Leave the audit", actions.endAudit];
  return [
    el(
      "div",
      { class: "cards" },
      figure(count(tags), "tags", `on ${counted(study.photos, "photo")}`),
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

/** Its figures follow every change. Its photos stay, and show what has been said of them. */
function card(concept) {
  const [header, strip, standing] = [el("header"), el("div", { class: "finds" }), el("div", { class: "outlook" })];
  const images = [];

  function show(row) {
    const title = el("h3", {}, el("a", { href: address("concept", { name: concept }) }, concept));
    refill(header, title, basis(row), el("span", { class: "muted" }, row.tagged ? counted(row.tagged, "photo") : "Not found"));
    refill(standing, figures(row), stepLink(row));
  }

  async function showFinds() {
    let { items } = await readTags(concept, { limit: FINDS });
    const isFound = items.length > 0;
    if (!isFound) ({ items } = await readTags(concept, { view: "cut", limit: FINDS }));
    const note = el("p", { class: "muted" }, items.length ? "The nearest, which are not tagged:" : "Nothing found yet.");
    images.push(...items.map(({ image }) => image));
    strip.classList.toggle("nearest", !isFound);
    refill(strip, !isFound && note, items.map(find));
  }
  return { element: el("li", { "data-concept": concept }, header, strip, standing), images, show, showFinds };
}

function find(item) {
  const element = opener(item.image, { concept: item.concept });
  return following(element, item, ({ label }) => {
    element.dataset.label = label === item.label ? "" : (label ?? "");
  });
}

function stepLink(row) {
  const focus = { label: { concept: row.concept }, review: { review: row.concept } }[row.next_step];
  if (!focus) return el("p", { class: "step muted" }, stepText(row));
  return el("a", { class: "step", href: address("label", focus) }, stepText(row));
}
