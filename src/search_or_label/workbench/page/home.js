// The first view: every concept with its finds and its quality, and the one thing to do next.

import { get } from "./api.js";
import { button, count, counted, el, prose } from "./dom.js";
import { editConcept, newConcept } from "./editing.js";
import { opener } from "./photo.js";
import { basis, figures, percent, range, stepText } from "./quality.js";
import { address, goTo, study } from "./study.js";

const FINDS = 5;

export async function homeView(actions) {
  if (!study.ready || !study.concepts.length) return { element: firstSteps() };
  const { overview, concepts } = await get("quality");
  // Finding a concept's photos takes a moment, so it waits until its card is in sight.
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      watcher.unobserve(target);
      showFinds(target);
    }
  });
  const cards = concepts.map(card);
  for (const own of cards) watcher.observe(own.querySelector(".finds"));
  const element = el(
    "section",
    {},
    summary(overview, concepts, actions),
    el(
      "div",
      { class: "heading" },
      el("h2", {}, counted(concepts.length, "concept")),
      button("Add a concept", () => newConcept()),
      study.goal === "audit" ? button("Leave the audit", actions.endAudit) : button("Audit", actions.audit),
      button("Export", actions.export),
    ),
    el("ul", { class: "concepts" }, cards),
  );
  return { element, close: () => watcher.disconnect() };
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
  return el(
    "div",
    { class: "overview" },
    el("h1", { class: "unseen" }, "The tags"),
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
      button(label, () => act(), { class: "primary" }),
    ),
  );
}

function card(row) {
  return el(
    "li",
    {},
    el(
      "header",
      {},
      el("h3", {}, el("a", { href: address("concept", { name: row.concept }) }, row.concept)),
      basis(row),
      el("span", { class: "muted" }, row.tagged ? counted(row.tagged, "photo") : "Not found"),
    ),
    el("div", { class: "finds", "data-concept": row.concept }),
    figures(row),
    stepLink(row),
  );
}

function stepLink(row) {
  const focus = { label: { concept: row.concept }, review: { review: row.concept } }[row.next_step];
  if (!focus) return el("p", { class: "step muted" }, stepText(row));
  return el("a", { class: "step", href: address("label", focus) }, stepText(row));
}

async function showFinds(strip) {
  const { concept } = strip.dataset;
  let { images } = await get("tags", { concept, limit: FINDS });
  const isFound = images.length > 0;
  if (!isFound) ({ images } = await get("tags", { concept, view: "cut", limit: FINDS }));
  const note = el("p", { class: "muted" }, images.length ? "The nearest, which are not tagged:" : "Nothing found yet.");
  strip.classList.toggle("nearest", !isFound);
  strip.replaceChildren(
    ...(isFound ? [] : [note]),
    ...images.map((image) => opener(image, () => showFinds(strip), { concept })),
  );
}
