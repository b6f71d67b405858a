// The time spent and left, and what the work has bought.

import { byId, count, counted, duration, el } from "./dom.js";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const mean = (numbers) => sum(numbers) / numbers.length;

export function showProgress(progress, study) {
  const found = sum(progress.concepts.map((concept) => concept.found));
  const left = `${study.goal === "complete" ? "about " : ""}${duration(progress.seconds_left)}`;
  byId("done").value = progress.share_done;
  byId("summary").replaceChildren(
    el("span", {}, el("b", {}, count(found)), " found"),
    el("span", {}, el("b", {}, duration(progress.seconds_spent)), " spent"),
    el("span", {}, el("b", {}, progress.seconds_left ? left : "nothing"), " left"),
  );
  const parts = [
    el(
      "div",
      { class: "cards" },
      card(duration(progress.seconds_spent), `spent, ${duration(progress.own_seconds)} by you in all`),
      card(duration(progress.seconds_left), study.goal === "model" ? "left of the budget" : "left, by estimate"),
      card(count(found), `found in ${counted(sum(progress.concepts.map((c) => c.answered)), "answer")}`),
      bought(progress, study),
    ),
    table(progress.concepts, study),
    study.goal === "model" && el("p", { class: "muted" }, AP_NOTE),
    pace(progress),
  ];
  byId("progress-body").replaceChildren(...parts.filter(Boolean));
}

const AP_NOTE =
  "Average precision (AP) is 1 for a perfect ranking of the collection. It is estimated once a " +
  "concept has enough labels. The ring is the best model that needs none, the dot is the model " +
  "now, and the band is its 80% interval.";

const card = (figure, text) => el("div", {}, el("b", {}, figure), text);

function bought(progress, study) {
  if (study.goal === "complete") {
    const saved = progress.seconds_saved;
    return card(
      count(progress.photos_finished),
      `of ${counted(study.photos, "photo")} finished` +
        (saved > 0 ? `, ${duration(saved)} sooner than by tagging` : ""),
    );
  }
  const estimates = progress.concepts.map(({ ap }) => ap).filter(Boolean);
  if (!estimates.length) return card("–", "mean AP: too early to say");
  const compared = estimates.filter(({ before }) => before !== null);
  const shown = compared.length ? compared : estimates;
  const figures = (compared.length ? ["before", "now"] : ["now"]).map((when) =>
    mean(shown.map((ap) => ap[when])).toFixed(2),
  );
  return card(figures.join(" → "), `estimated mean AP of ${counted(shown.length, "concept")}`);
}

function table(concepts, study) {
  const isModel = study.goal === "model";
  const number = (tag, text) => el(tag, { class: "number" }, text);
  const rows = concepts.map(({ name, answered, found, ap }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      number("td", count(answered)),
      number("td", count(found)),
      el("td", { class: "chart" }, isModel ? ap && apScale(ap) : scale([["band", 0, answered / study.photos]])),
      number("td", isModel ? apText(ap) : `${Math.floor((100 * answered) / study.photos)}%`),
    ),
  );
  const head = el(
    "tr",
    {},
    el("th", {}, "Concept"),
    number("th", "Answered"),
    number("th", "Found"),
    el("th", { class: "chart", colspan: 2 }, isModel ? "Estimated AP, from 0 to 1" : "Done"),
  );
  return el("table", {}, el("thead", {}, head), el("tbody", {}, rows));
}

function apText(ap) {
  return ap ? `${ap.now.toFixed(2)} (${ap.low.toFixed(2)}–${ap.high.toFixed(2)})` : "–";
}

function apScale({ before, now, low, high }) {
  return scale([["band", low, high], ["ring", before], ["dot", now]].filter(([, at]) => at !== null));
}

function scale(parts) {
  const drawn = parts.map(([kind, from, to]) => {
    const part = el("i", { class: kind });
    part.style.left = `${100 * from}%`;
    if (to !== undefined) part.style.width = `${100 * (to - from)}%`;
    return part;
  });
  return el("div", { class: "scale" }, drawn);
}

function pace({ own_timings: t, people }) {
  return el(
    "p",
    { class: "muted" },
    `Your pace, as far as it is measured: ${t.t_p.toFixed(1)} s to mark a photo, ` +
      `${t.t_n.toFixed(2)} s to pass one, ${t.t_s.toFixed(1)} s to take one in and ` +
      `${t.t_f.toFixed(1)} s for each keyword.`,
    people.length > 1 && ` Working now: ${people.join(", ")}.`,
  );
}
