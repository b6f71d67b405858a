// Starting up, turning from view to view, and the buttons and keys that work everywhere.

import { mayReverse, reverse } from "./activity.js";
import { connection, Refusal } from "./api.js";
import { conceptView } from "./concept.js";
import { countView, endCount } from "./count.js";
import { byId, keepFocus, notify, once } from "./dom.js";
import { audit, endAudit, exportTags } from "./handover.js";
import { historyView } from "./history.js";
import { homeView } from "./home.js";
import { annotator, askName, showName } from "./person.js";
import { forgetPictures } from "./pictures.js";
import { conceptNamed, followConcept, goTo, whereabouts } from "./places.js";
import { chooseConcept } from "./review.js";
import { searchView } from "./search.js";
import { Session } from "./session.js";
import { currentEdition, refresh, study, watch } from "./store.js";

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  if (!connection.obstacle) notify(event.reason.message);
});

await refresh();
byId("study").textContent = study.name;
document.title = `${study.name} · search-or-label`;
showName();

const actions = {
  home: () => goTo("home"),
  search: () => goTo("search"),
  label: () => goTo("label"),
  history: () => goTo("history"),
  undo: () => goBack("undo"),
  redo: () => goBack("redo"),
  carryOn: () => session.carryOn(),
  reviewAgain: () => session.reviewAgain(),
  help: () => byId("help").showModal(),
  audit,
  endAudit,
  count: () => goTo("count"),
  endCount,
  export: exportTags,
  async review() {
    if (await lookAtProgress()) chooseConcept(session.progress.concepts, (review) => goTo("label", { review }));
  },
  async progress() {
    if (await lookAtProgress()) byId("progress").showModal();
  },
  async rename() {
    await askName();
    if (isLabelling()) await turn();
  },
};

const VIEWS = { concept: conceptView, search: searchView, count: countView, history: historyView };
const TABS = ["home", "search", "label", "review", "history"];

const session = new Session(actions);
/**
 * A view has an `element`. It may have an element to `focus`, and the methods `open` and `close`, `update`,
 * which follows the store and moves nothing, and `isOutdated`, which asks for it to be built again.
 */
let view = null;
let turns = 0;
let generation = study.generation;
let [updating, updatedTo] = [Promise.resolve(), 0];

const isLabelling = () => document.body.dataset.view === "label";

async function lookAtProgress() {
  if (!(await annotator())) return false;
  await session.refreshProgress();
  return true;
}

async function goBack(way) {
  if (isLabelling()) return session.reverse(way);
  if (await mayReverse(way)) await reverse(way);
}

/** Show what the address names. One that names nothing any more leads home. */
async function turn() {
  const [gone, own] = [followConcept(), ++turns];
  const place = whereabouts();
  if (gone && !byId("removal").open) notify(`The study has no concept ${gone} any more.`);
  if (place.view === "label" && study.ready && study.concepts.length && (await annotator())) {
    replaceView(null, "label", place.review ? "review" : "label");
    return session.turnTo({ concept: place.concept, review: place.review });
  }
  if (own !== turns) return;
  session.leave();
  const named = Object.hasOwn(VIEWS, place.view) ? await VIEWS[place.view](place) : null;
  const next = named ?? (await homeView(actions));
  if (own !== turns) return next.close?.();
  const name = named ? place.view : "home";
  replaceView(next, name, TABS.includes(name) ? name : "home");
  if (next.isOutdated?.()) return turn();
  await next.open?.().catch(unlessGone);
}

function replaceView(next, name, tab) {
  view?.close?.();
  view = next;
  document.body.dataset.view = name;
  for (const own of TABS) byId(`go-${own}`).setAttribute("aria-current", own === tab);
  byId("view").replaceChildren(next?.element ?? "");
  if (view?.focus && !document.querySelector("dialog[open]")) view.focus.focus({ preventScroll: true });
  rescueFocus();
}

/** Whatever had the focus may be gone. Then it goes to the view, from where keys still lead on. */
function rescueFocus() {
  const { activeElement: focused, body } = document;
  const isLost = focused === body || !focused.checkVisibility();
  if (!isLost || document.querySelector("dialog[open]")) return;
  if (session.view) return session.view.focus();
  const heading = document.querySelector(isLabelling() ? "#stage h1" : "#view h1");
  heading?.setAttribute("tabindex", -1);
  heading?.focus({ preventScroll: true });
}

function followStore() {
  if (generation !== study.generation) forgetPictures();
  generation = study.generation;
  const { name, concept, review } = whereabouts();
  const named = name ?? concept ?? review;
  if (view?.isOutdated?.() || (named && conceptNamed(named)?.name !== named)) return turn();
  // Changes can come faster than figures are worked out, so those that came meanwhile share one update.
  const edition = currentEdition();
  const update = () => updatedTo < edition && bringUpToDate();
  updating = updating.then(update, update);
}

function bringUpToDate() {
  updatedTo = currentEdition();
  return view?.update?.().catch(unlessGone);
}

/** A view may ask about a concept that has just gone. The store will soon say so, and lead on. */
function unlessGone(error) {
  if (error.status !== 404) throw error;
}

const buttons = {
  "go-home": actions.home,
  "go-search": actions.search,
  "go-label": actions.label,
  "go-review": actions.review,
  "go-progress": actions.progress,
  "go-history": actions.history,
  "go-help": actions.help,
  person: actions.rename,
  undo: actions.undo,
  redo: actions.redo,
  submit: () => session.submit(),
};
for (const [id, action] of Object.entries(buttons)) {
  byId(id).addEventListener("click", id === "submit" ? once(action) : action);
  byId(id).addEventListener("mousedown", keepFocus);
}
byId("zoom").addEventListener("close", () => session.view?.focus());
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", rescueFocus);

function shortcutFor(event) {
  const isTyping = event.target.matches("input") && event.target.value;
  const [key, dialog] = [event.key.toLowerCase(), event.target.closest("dialog")];
  if (event.ctrlKey || event.metaKey) {
    const hasOwnUndo = isTyping && event.target.value !== event.target.defaultValue;
    if (hasOwnUndo || event.altKey || (dialog && !dialog.matches("#photo, #zoom"))) return null;
    return { z: event.shiftKey ? actions.redo : actions.undo, y: event.ctrlKey && actions.redo }[key];
  }
  if (dialog) return null;
  if (event.altKey) {
    const { home, search, label, review, progress, history } = actions;
    return { KeyH: home, KeyS: search, KeyL: label, KeyR: review, KeyP: progress, KeyY: history }[event.code];
  }
  if (key === "?" && !isTyping) return actions.help;
  if (!isLabelling()) return key === "/" && !event.target.matches("input") ? actions.search : null;
  return key === "enter" ? buttons.submit : null;
}

addEventListener("keydown", (event) => {
  const isOnControl = event.target.matches("button, a, summary") && [" ", "Enter"].includes(event.key);
  if (event.isComposing || isOnControl) return;
  const shortcut = shortcutFor(event);
  if (isLabelling() && session.isBusy && ![actions.undo, actions.redo].includes(shortcut)) return;
  // The task has the first word on Enter, which may be meant to add a keyword.
  if ((!shortcut || event.key === "Enter") && !event.target.closest("dialog")) session.view?.onKey(event);
  if (!shortcut || event.defaultPrevented) return;
  event.preventDefault();
  if (!event.repeat) shortcut();
});

addEventListener("hashchange", () => {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  if (!connection.obstacle) notify("");
  byId("view").scrollTop = 0;
  turn();
});
addEventListener("focuslost", rescueFocus);
addEventListener("store", followStore);

watch();
turn();
