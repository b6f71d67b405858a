// Starting up, turning from view to view, and the buttons and keys that work everywhere.

import { showTrouble } from "./api.js";
import { conceptView } from "./concept.js";
import { byId, keepFocus, notify, once } from "./dom.js";
import { audit, endAudit, exportTags } from "./handover.js";
import { homeView } from "./home.js";
import { forgetPictures } from "./pictures.js";
import { chooseConcept } from "./review.js";
import { watchRuns } from "./runs.js";
import { searchView } from "./search.js";
import { Session } from "./session.js";
import { annotator, askName, goTo, refreshStudy, showName, study, whereabouts } from "./study.js";

addEventListener("unhandledrejection", (event) => showTrouble(event.reason.message));

await refreshStudy();
byId("study").textContent = study.name;
document.title = `${study.name} · search-or-label`;
showName();

const actions = {
  home: () => goTo("home"),
  search: () => goTo("search"),
  label: () => goTo("label"),
  carryOn: () => session.carryOn(),
  reviewAgain: () => session.reviewAgain(),
  help: () => byId("help").showModal(),
  audit,
  endAudit,
  export: exportTags,
  async review() {
    await lookAtProgress();
    chooseConcept(session.progress.concepts, (review) => goTo("label", { review }));
  },
  async progress() {
    await lookAtProgress();
    byId("progress").showModal();
  },
  async rename() {
    await askName();
    await turn();
  },
};

const session = new Session(actions);
let view = null;
let turns = 0;

async function lookAtProgress() {
  session.annotator = await annotator();
  await session.refreshProgress();
}

const isLabelling = () => document.body.dataset.view === "label";

/** Show what the address names. One that names nothing any more leads home. */
async function turn() {
  const [place, own] = [whereabouts(), ++turns];
  const [chosen, names] = [place.concept ?? place.review, study.concepts.map(({ name }) => name)];
  const canLabel = study.ready && names.length > 0 && (!chosen || names.includes(chosen));
  if (place.view === "label" && canLabel) {
    replaceView(null, "label", place.review ? "review" : "label");
    return session.turnTo(await annotator(), { concept: place.concept, review: place.review });
  }
  await session.leave();
  const named = { concept: conceptView, search: searchView }[place.view]?.(place);
  const next = named ?? (await homeView(actions));
  if (own !== turns) return next.close?.();
  replaceView(next, named ? place.view : "home", named && place.view === "search" ? "search" : "home");
  await next.refresh?.();
}

function replaceView(next, name, tab) {
  view?.close?.();
  view = next;
  document.body.dataset.view = name;
  for (const own of ["home", "search", "label", "review"]) byId(`go-${own}`).setAttribute("aria-current", own === tab);
  byId("view").replaceChildren(next?.element ?? "");
  if (next && !document.querySelector("dialog[open]")) next.focus?.();
}

const buttons = {
  "go-home": actions.home,
  "go-search": actions.search,
  "go-label": actions.label,
  "go-review": actions.review,
  "go-progress": actions.progress,
  "go-help": actions.help,
  person: actions.rename,
  undo: () => session.undo(),
  submit: () => session.submit(),
};
for (const [id, action] of Object.entries(buttons)) {
  byId(id).addEventListener("click", id === "submit" ? once(action) : action);
  byId(id).addEventListener("mousedown", keepFocus);
}
byId("zoom").addEventListener("close", () => session.view?.focus());

function shortcutFor(event) {
  const isTyping = event.target.matches("input") && event.target.value;
  if (event.altKey) {
    const { home, search, label, review, progress } = actions;
    return { KeyH: home, KeyS: search, KeyL: label, KeyR: review, KeyP: progress }[event.code];
  }
  if (event.key === "?" && !isTyping) return actions.help;
  if (!isLabelling()) return event.key === "/" && !event.target.matches("input") ? actions.search : null;
  if (event.ctrlKey || event.metaKey) {
    return event.key.toLowerCase() === "z" && !event.shiftKey && !isTyping ? buttons.undo : null;
  }
  return event.key === "Enter" ? buttons.submit : null;
}

addEventListener("keydown", (event) => {
  const isOnControl = event.target.matches("button, a, summary") && [" ", "Enter"].includes(event.key);
  if (event.target.closest("dialog") || event.isComposing || isOnControl || session.isBusy) return;
  const shortcut = shortcutFor(event);
  // The task has the first word on Enter, which may be meant to add a keyword.
  if (!shortcut || event.key === "Enter") session.view?.onKey(event);
  if (!shortcut || event.defaultPrevented) return;
  event.preventDefault();
  if (!event.repeat) shortcut();
});

addEventListener("hashchange", () => {
  notify("");
  byId("view").scrollTop = 0;
  turn();
});

watchRuns(async () => {
  await refreshStudy();
  showTrouble("");
  forgetPictures();
  // A page that somebody is marking stays as it is, and a gallery keeps its place.
  if (isLabelling()) return;
  await (view?.refresh ?? turn)().catch(turn);
});
await turn();
