// What is shown when there is no task.

import { el } from "./dom.js";

const ENDINGS = {
  finished: ["Every label is checked", "There is nothing left to ask."],
  budget_spent: ["The time is spent", "That was the budget that the study's config allows."],
  no_longer_pays: [
    "This is a good place to stop",
    "More labelling is expected to add very little to the models.",
  ],
  others_at_work: [
    "Nothing to do for now",
    "Other people have the remaining tasks. If more come up, they will appear here.",
  ],
  reviewed: ["Nothing left to review", "You have been through all the labels of this concept."],
};

export function endingView(reason, actions) {
  const [title, text] = ENDINGS[reason];
  const isOver = !["others_at_work", "reviewed"].includes(reason);
  const mayCarryOn = ["budget_spent", "no_longer_pays"].includes(reason);
  const button = (label, onclick) => el("button", { onclick }, label);
  return el(
    "section",
    { class: "ending", "data-reason": reason },
    el("div", { class: "seal" }, reason === "others_at_work" ? "…" : "✓"),
    el("h1", {}, title),
    el("p", {}, text),
    isOver && el("p", {}, "Run ", el("code", {}, "search-or-label run"), " to learn from the labels."),
    el(
      "div",
      { class: "row" },
      reason === "reviewed"
        ? button("Back to labelling", actions.label)
        : button("See what it bought", actions.progress),
      button("Review a concept", actions.review),
      mayCarryOn && button("Keep going anyway", actions.carryOn),
    ),
  );
}
