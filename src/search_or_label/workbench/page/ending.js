// What is shown when there is no task.

import { button, el, prose } from "./dom.js";

const ENDINGS = {
  finished: ["Every label is checked", "There is nothing left to ask.", ["home", "review", "export"]],
  budget_spent: [
    "The time is spent",
    "That was the budget that the study's config allows.",
    ["home", "review", "carryOn"],
  ],
  no_longer_pays: [
    "This is a good place to stop",
    "More labelling is expected to add very little to the tags.",
    ["home", "review", "carryOn"],
  ],
  others_at_work: [
    "Nothing to do for now",
    "Other people have the remaining tasks. If more come up, they will appear here.",
    ["home", "review"],
  ],
  reviewed: [
    "Nothing left to review",
    "You have been through all the labels of this concept.",
    ["label", "reviewAgain", "review"],
  ],
  // The server says for how many tags, in the words of the terminal and the statement.
  proved: ["The audit is finished", null, ["export", "endAudit"]],
  out_of_reach: ["The promise is out of reach", null, ["audit", "endAudit"]],
  counted: ["The count is finished", null, ["count", "endCount"]],
};

const LABELS = {
  home: "See the tags",
  label: "Back to labelling",
  review: "Review a concept",
  reviewAgain: "Go through them again",
  carryOn: "Keep going anyway",
  export: "Export",
  audit: "Promise less",
  endAudit: "Leave the audit",
  count: "See the count",
  endCount: "Leave the count",
};

export function endingView({ reason, detail, offer }, actions) {
  const [title, text, offered] = ENDINGS[reason];
  return el(
    "section",
    { class: "ending", "data-reason": reason },
    el("div", { class: "seal", "aria-hidden": true }, { others_at_work: "…", out_of_reach: "!" }[reason] ?? "✓"),
    el("h1", {}, title),
    el("p", {}, prose(detail ?? text)),
    el("div", { class: "row" }, offered.map((name) => button(LABELS[name], () => actions[name]())), offer && button("Go on", () => actions.carryOn())),
  );
}
