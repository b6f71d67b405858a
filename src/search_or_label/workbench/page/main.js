// Starting up, and the buttons and keys that work everywhere.

import { get, showTrouble } from "./api.js";
import { byId, keepFocus } from "./dom.js";
import { chooseConcept } from "./review.js";
import { Session } from "./session.js";

const REMEMBERED_NAME = "search-or-label annotator";

addEventListener("unhandledrejection", (event) => showTrouble(event.reason.message));

function askName(current) {
  const dialog = byId("welcome");
  byId("name").value = current ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      const name = (dialog.returnValue && byId("name").value.trim()) || current;
      if (name) localStorage.setItem(REMEMBERED_NAME, name);
      resolve(name || askName());
    };
  });
}

const study = await get("study");
byId("study").textContent = study.name;
document.title = `${study.name} · search-or-label`;

const actions = {
  label: () => session.turnTo(null),
  carryOn: () => session.carryOn(),
  help: () => byId("help").showModal(),
  async review() {
    await session.refreshProgress();
    chooseConcept(session.progress.concepts, (concept) => session.turnTo(concept));
  },
  async progress() {
    await session.refreshProgress();
    byId("progress").showModal();
  },
  async rename() {
    await session.turnTo(null, await askName(session.annotator));
    byId("person").textContent = session.annotator;
  },
};

const session = new Session(study, localStorage.getItem(REMEMBERED_NAME) ?? (await askName()), actions);
byId("person").textContent = session.annotator;

const buttons = {
  "go-label": actions.label,
  "go-review": actions.review,
  "go-progress": actions.progress,
  "go-help": actions.help,
  person: actions.rename,
  undo: () => session.undo(),
  submit: () => session.submit(),
};
for (const [id, action] of Object.entries(buttons)) {
  byId(id).addEventListener("click", action);
  byId(id).addEventListener("mousedown", keepFocus);
}
byId("zoom").addEventListener("close", () => session.view?.focus());

function shortcutFor(event) {
  const isTyping = event.target.matches("input");
  if (event.altKey) {
    return { KeyL: actions.label, KeyR: actions.review, KeyP: actions.progress }[event.code];
  }
  if (event.ctrlKey || event.metaKey) {
    const isUndo = event.key.toLowerCase() === "z" && !event.shiftKey;
    return isUndo && !(isTyping && event.target.value) ? buttons.undo : null;
  }
  if (event.key === "?" && !(isTyping && event.target.value)) return actions.help;
  return event.key === "Enter" ? buttons.submit : null;
}

addEventListener("keydown", (event) => {
  const isOnButton = event.target.matches("button") && [" ", "Enter"].includes(event.key);
  if (event.target.closest("dialog") || event.isComposing || isOnButton || session.isBusy) return;
  const shortcut = shortcutFor(event);
  // The task has the first word on Enter, which may be meant to add a keyword.
  if (!shortcut || event.key === "Enter") session.view?.onKey(event);
  if (!shortcut || event.defaultPrevented) return;
  event.preventDefault();
  if (!event.repeat) shortcut();
});

await session.turnTo(null);
