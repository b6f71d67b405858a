// Everything that anybody has done, the latest first, each with its way back.

import { reverse } from "./activity.js";
import { get } from "./api.js";
import { button, el, once } from "./dom.js";
import { annotator } from "./person.js";
import { address, goTo } from "./places.js";

const PAGE = 100;
const WHEN = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

export async function historyView(place) {
  const offset = Math.max(0, Number.parseInt(place.offset, 10) || 0);
  const { actions } = await get("actions", { offset, limit: PAGE });
  const rows = new Map(actions.map((action) => [action.id, row(action)]));
  const latest = button("Show the latest", () => goTo("history"));
  const element = el(
    "section",
    { class: "history" },
    el("div", { class: "heading" }, el("h1", {}, "History"), latest),
    el("p", { class: "muted" }, rows.size ? "Undo takes back one action. What was done later stands." : "Nothing has been done yet."),
    el("ul", {}, [...rows.values()].map((own) => own.element)),
    rows.size === PAGE && el("a", { href: address("history", { offset: offset + PAGE }) }, "Earlier actions"),
  );

  /** New actions are not put in, as they would push another row's Undo under the hand. */
  async function update() {
    const now = (await get("actions", { offset, limit: 3 * PAGE })).actions;
    for (const action of now) rows.get(action.id)?.show(action);
    latest.classList.toggle("primary", now.length > 0 && !rows.has(now[0].id));
  }
  return { element, update };
}

function row(action) {
  const [text, origin] = [el("b"), el("span", { class: "muted" })];
  const act = async () => (await annotator()) && show(await reverse(action.undone ? "redo" : "undo", action.id));
  const toggle = button("", once(act));
  const element = el("li", {}, el("div", {}, text, origin), toggle);

  function show(now) {
    Object.assign(action, now);
    const undone = action.undone && `undone${action.undone_by && ` by ${action.undone_by}`}`;
    text.textContent = action.text;
    origin.textContent = [action.annotator, WHEN.format(new Date(action.at)), undone].filter(Boolean).join(" · ");
    toggle.textContent = action.undone ? "Redo" : "Undo";
    toggle.ariaLabel = `${toggle.textContent}: ${action.text}`;
    element.classList.toggle("undone", action.undone);
  }
  show(action);
  return { element, show };
}
