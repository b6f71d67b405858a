// The time spent and left, and what the work has bought.

import { coursePlot, interval } from "./count.js";
import { byId, count, counted, duration, el } from "./dom.js";
import { basis, figures, scale, stepText } from "./quality.js";
import { study } from "./store.js";

const MOST_LISTED = 50;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** With a `chosen` concept, the bar says how far that one has to go. */
export function showProgress(progress, chosen) {
  const found = sum(progress.concepts.map((concept) => concept.found));
  const left = `${study.goal === "model" ? "" : "about "}${duration(progress.seconds_left)}`;
  const quality = progress.concepts.find(({ name }) => name === chosen)?.quality;
  const step = quality?.next_step === "done" ? "A good place to stop" : quality && stepText(quality);
  // An audit that the model expects never to prove has no time left to state.
  const isEndless = study.goal === "audit" && !progress.seconds_left && !progress.share_done;
  const outlook = isEndless ? "No end in sight" : step;
  byId("done").value = progress.share_done;
  byId("summary").replaceChildren(
    progress.count?.checked
      ? el("span", { class: "so-far" }, el("b", {}, count(progress.count.count)), ` ${progress.count.count === 1 ? "photo" : "photos"} (${interval(progress.count)})`)
      : el("span", {}, el("b", {}, count(found)), " found"),
    el("span", {}, el("b", {}, duration(progress.seconds_spent)), " spent"),
    outlook
      ? el("span", {}, el("b", {}, outlook))
      : el("span", {}, el("b", {}, progress.seconds_left ? left : "nothing"), " left"),
  );
  byId("progress-body").replaceChildren(
    el(
      "div",
      { class: "cards" },
      card(duration(progress.seconds_spent), `spent, ${duration(progress.own_seconds)} by you in all`),
      card(isEndless ? "Unknown" : duration(progress.seconds_left), study.goal === "model" ? "left of the budget" : "left, by estimate"),
      card(count(found), `found in ${counted(sum(progress.concepts.map((c) => c.answered)), "answer")}`),
      study.goal === "complete" && finished(progress),
    ),
    ...(progress.count ? [el("p", {}, `${progress.count.finding} ${progress.count.outlook}`), coursePlot(progress.count)] : []),
    ...standings(progress.concepts),
    pace(progress),
  );
}

const card = (figure, text) => el("div", {}, el("b", {}, figure), text);

function finished({ photos_finished: photos, seconds_saved: saved }) {
  const sooner = saved > 0 ? `, ${duration(saved)} sooner than by tagging` : "";
  return card(count(photos), `of ${counted(study.photos, "photo")} finished${sooner}`);
}

/** Of a long list, those that have had most work, and then those with most tags. */
function standings(concepts) {
  const list = (some) => el("ul", { class: "standings" }, some.map(standing));
  if (concepts.length <= MOST_LISTED) return [list(concepts)];
  const tags = ({ quality, found }) => quality?.tagged ?? found;
  const active = concepts.filter((own) => own.answered || tags(own));
  const listed = active.sort((a, b) => b.answered - a.answered || tags(b) - tags(a)).slice(0, MOST_LISTED);
  return [list(listed), el("p", { class: "muted" }, `Home has all ${counted(concepts.length, "concept")}.`)];
}

function standing({ name, answered, found, quality }) {
  const isRated = study.goal !== "complete" && quality;
  const done = answered / study.photos;
  return el(
    "li",
    {},
    el(
      "div",
      {},
      el("b", {}, name),
      isRated && basis(quality),
      el("p", { class: "muted" }, `${count(found)} found in ${counted(answered, "answer")}`),
    ),
    isRated ? figures(quality) : scale(0, done),
    el("span", { class: "muted" }, isRated ? stepText(quality) : `${Math.floor(100 * done)}% answered`),
  );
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
