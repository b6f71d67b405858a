// How many photos match a query: the count with its interval, by group, and what a narrower one takes.

import { get, post, Refusal, remove } from "./api.js";
import { button, count, counted, el, prose } from "./dom.js";
import { goTo } from "./places.js";
import { scale } from "./quality.js";
import { quoted } from "./query.js";
import { refresh, study } from "./store.js";

const GROUPINGS = { "": "In all", folder: "By folder", year: "By year", month: "By month" };
const WIDTHS = { 0.5: "Within 50%", 0.3: "Within 30%", 0.2: "Within 20%", 0.1: "Within 10%", 0.05: "Within 5%" };
const USUAL_WIDTH = 0.1;
const [PLOT_WIDTH, PLOT_HEIGHT] = [600, 140];

export const interval = ({ count_low: low, count_high: high }) => (low === high ? "exactly" : `${count(low)} to ${count(high)}`);

export async function endCount() {
  await remove("count");
  await refresh();
  goTo("home");
}

export function countView(place) {
  if (!study.ready) return null;
  const { query = study.counting?.query ?? "", by = "", within = study.counting?.within ?? USUAL_WIDTH } = place;
  const result = el("div", { class: "count", "aria-live": "polite" });
  const names = el("datalist", { id: "countable" }, study.concepts.map(({ name }) => el("option", { value: quoted(name) })));
  const input = el("input", { name: "query", value: query, list: names.id, "aria-label": "What to count", placeholder: "A concept, or a query", autocomplete: "off", autocapitalize: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    goTo("count", Object.fromEntries(new FormData(form)));
  };
  const widths = { ...WIDTHS, [within]: `Within ${Number((100 * within).toFixed(2))}%` };
  const choices = [choice("by", "Groups", GROUPINGS, by), choice("within", "Width of the interval", widths, within)];
  const form = el("form", { class: "search counting", onsubmit }, input, names, choices, el("button", {}, "Count"));
  for (const own of choices) own.onchange = () => form.requestSubmit();

  async function ask() {
    await post("count", { query, within: Number(within) });
    await refresh();
    goTo("label");
  }

  async function update() {
    if (!query.trim()) return result.replaceChildren(el("p", { class: "muted" }, "The number of tags is no count: the model misses some photos and tags others wrongly. A small random sample gives the true number, with an interval."));
    try {
      const reply = await get("count", { query, by: by || null, within });
      result.replaceChildren(findings(reply, ask), ...(by ? groups(reply) : []), coursePlot(reply));
    } catch (error) {
      if (!(error instanceof Refusal && error.isFinal)) throw error;
      result.replaceChildren(el("pre", { class: "problem", role: "alert" }, error.message));
    }
  }

  const leave = study.counting && button("Leave the count", endCount);
  const element = el("section", {}, el("div", { class: "heading" }, el("h1", {}, "How many are there?"), leave), form, result);
  return { element, focus: !query && input, open: update, update };
}

function choice(name, label, options, chosen) {
  const option = ([value, text]) => el("option", { value, selected: value === String(chosen) ? "" : null }, text);
  return el("select", { name, "aria-label": label }, Object.entries(options).map(option));
}

function findings(reply, ask) {
  const canAsk = reply.outlook && reply.can_ask;
  return el(
    "div",
    { class: "overview" },
    el("div", { class: "cards" }, figures(reply).map(([figure, text]) => el("div", {}, el("b", {}, figure), text))),
    el("div", { class: "advice" }, el("p", {}, prose(`${reply.finding} ${reply.outlook}`)), canAsk && button(reply.checked ? "Go on counting" : "Start counting", ask, { class: "primary" })),
  );
}

function figures(reply) {
  const [total, photos] = [count(reply.count), reply.count === 1 ? "photo" : "photos"];
  if (!reply.checked) return [[total, "by the tags"], ["Not checked", "by a sample"]];
  if (reply.count_low === reply.count_high) return [[total, `${photos}, exactly`]];
  return [[total, photos], [interval(reply), "with 95% confidence"], [count(reply.answers), "in the sample"]];
}

function groups({ groups: rows, further_groups: further, checked }) {
  const most = Math.max(1, ...rows.map((row) => row.count_high ?? row.count));
  const line = (row) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, row.group === "." ? "(top folder)" : row.group),
      el("td", {}, count(row.count)),
      el("td", { class: "muted" }, checked ? interval(row) : "not checked"),
      el("td", { class: "plot" }, scale((row.count_low ?? 0) / most, (row.count_high ?? 0) / most, row.count / most)),
      el("td", { class: "muted" }, count(row.answers)),
    );
  const titles = ["Group", "Photos", "95% interval", `Plot up to ${count(most)}`, "Sampled"];
  return [
    el("table", {}, el("thead", {}, el("tr", {}, titles.map((title) => el("th", { scope: "col" }, title)))), el("tbody", {}, rows.map(line))),
    further ? el("p", { class: "muted" }, prose(`\`search-or-label count\` also lists the ${counted(further, "smaller group")}.`)) : "",
  ];
}

/** The interval, as the answers have narrowed it. The first ones would dwarf the rest, and are cut off. */
export function coursePlot({ course }) {
  if (course.length < 2) return "";
  const last = course.at(-1);
  const top = Math.max(Math.min(course[0].count_high, 2 * last.count_high), 1);
  const point = (row, end) => `${(PLOT_WIDTH * row.answers) / last.answers},${PLOT_HEIGHT * (1 - Math.min(row[end] / top, 1))}`;
  const along = (rows, end) => rows.map((row) => point(row, end)).join(" ");
  const plot = shape("svg", { viewBox: `0 0 ${PLOT_WIDTH} ${PLOT_HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": true });
  plot.append(
    shape("polygon", { points: `${along(course, "count_high")} ${along(course.toReversed(), "count_low")}` }),
    shape("polyline", { points: along(course, "count") }),
  );
  const axis = el("div", { class: "axis muted", "aria-hidden": true }, el("span", {}, count(top)), el("span", {}, "0"));
  return el("figure", { class: "course" }, axis, plot, el("figcaption", { class: "muted" }, `The count and its interval, from the first answer to answer ${count(last.answers)}.`));
}

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
