// A row of quality.csv, in words and as bars.

import { duration, el } from "./dom.js";

/** Only what is certain is shown as all or none. */
export function percent(share) {
  if (share === null) return "–";
  return `${Math.round(100 * (share === 0 || share === 1 ? share : Math.min(Math.max(share, 0.01), 0.99)))}%`;
}

export const range = (low, high) => (low < high ? `${percent(low)} to ${percent(high)}` : "");

/** A track from 0 to 1, with a band and perhaps a dot on it. */
export function scale(low, high, value = null) {
  const [band, dot] = [el("i", { class: "band" }), value !== null && el("i", { class: "dot" })];
  Object.assign(band.style, { left: `${100 * low}%`, width: `${100 * (high - low)}%` });
  if (dot) dot.style.left = `${100 * value}%`;
  return el("div", { class: "scale", "aria-hidden": true }, band, dot);
}

export function figure(row, name, word) {
  const [value, low, high] = ["", "_low", "_high"].map((end) => row[name + end]);
  return el(
    "div",
    { class: "figure" },
    el("p", {}, el("b", {}, percent(value)), ` ${word} `, el("span", { class: "muted" }, range(low, high))),
    scale(low ?? 0, high ?? 0, value),
  );
}

/** Until answers have checked them, the figures would mean nothing. */
export const figures = (row) =>
  row.basis === "guess"
    ? el("p", { class: "unchecked muted" }, "A page or two of answers will show how good this is.")
    : el("div", { class: "figures" }, figure(row, "precision", "right"), figure(row, "recall", "found"));

export const basis = ({ basis }) =>
  el("span", { class: `badge ${basis}` }, { guess: "not checked yet", labels: "by labels", audit: "audited" }[basis]);

export function stepText({ next_step: step, minutes, f1_gain: gain, basis }) {
  if (step === "done") return basis === "guess" ? "Nothing planned" : "Done";
  const verb = step[0].toUpperCase() + step.slice(1);
  return `${verb} for ${duration(60 * minutes)}${gain ? `: F1 +${gain.toFixed(2)}` : ""}`;
}

/** In proportion to the wrong and missing tags that a concept's next step should put right. */
export const worth = (row) => (row.f1_gain ?? 0) * (row.tagged + (row.missed ?? 0));
