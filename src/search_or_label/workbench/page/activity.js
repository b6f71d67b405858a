// The bar under every view: what was done last, Undo and Redo, and whether all is saved.

import { connection } from "./api.js";
import { button, byId, count, keepFocus, notify, withdrawNotice } from "./dom.js";
import { giveUp, send, unsaved, waitingActions } from "./outbox.js";
import { person } from "./person.js";
import { log, refresh } from "./store.js";

const WORDS = { undo: "Undo", redo: "Redo" };
const NOTHING_THERE = 404;

let [told, redone] = ["", null];
/** The unsaved marks on the screen, which are undone before any action is. */
let marks = null;

/** Undo or redo an action, or else this person's latest. `way` says which. Resolves to the action, if any. */
export async function reverse(way, id) {
  // One that is still waiting may yet be refused, and then `latest` would mean the one before it.
  const waiting = way === "undo" && !id ? lastWaiting() : null;
  const what = waiting ? `Undo “${waiting.what}”` : WORDS[way];
  const body = { annotator: person.name };
  try {
    const action = await send(what, `actions/${id ?? waiting?.key ?? "latest"}/${way}`, { body });
    redone = way === "redo" ? action.id : null;
    return action;
  } catch (refusal) {
    if (refusal.status !== NOTHING_THERE) throw refusal;
  }
}

/** The last action in the outbox that is not followed by its undo. */
function lastWaiting() {
  const entries = waitingActions();
  const isUndone = ({ key }) => entries.some(({ route }) => route.startsWith(`actions/${key}/`));
  return entries.findLast((entry) => !entry.route.startsWith("actions/") && !isUndone(entry));
}

/** While the server is away the page cannot tell what a further press would reach, so it takes one at a time. */
function canReverse(way) {
  const entries = waitingActions();
  if (way === "undo" && lastWaiting()) return true;
  if (entries.length && (connection.obstacle || unsaved().failure)) return false;
  return Boolean(log[way]) || entries.length > 0;
}

/** Whether a press has anything to act on. The store may not have heard of the last action yet. */
export async function mayReverse(way) {
  if (!canReverse(way) && !connection.obstacle) await refresh();
  return canReverse(way);
}

export function showMarks(own) {
  marks = own;
  draw();
}

function draw() {
  const { entries, failure } = unsaved();
  const isStuck = entries.length > 0 && Boolean(connection.obstacle || failure);
  const saved = byId("saved");
  saved.textContent = isStuck ? `${count(entries.length)} not saved` : entries.length ? "Saving…" : "All saved";
  saved.classList.toggle("stuck", isStuck);
  for (const way of Object.keys(WORDS)) {
    byId(way).ariaDisabled = !(marks?.can(way) || canReverse(way));
    byId(way).title = marks?.can(way) ? `${WORDS[way]} a mark` : log[way] ? `${WORDS[way]}: ${log[way].text}` : "";
  }
  const line = byId("last-action");
  const words = isStuck ? `Waiting: ${entries.at(-1).what}` : lastAction();
  if (line.textContent !== words) line.textContent = line.title = words;
  if (trouble() !== told) {
    withdrawNotice(told);
    tell();
  }
}

function lastAction() {
  if (log.redo && log.undo?.id !== redone) return `Undone: ${log.redo.text}`;
  return log.undo?.text ?? "";
}

function trouble() {
  const { entries, areKept, failure } = unsaved();
  const cause = connection.obstacle || (failure && entries.length ? `Not saved yet: ${entries[0].what}. ${failure}` : "");
  if (!cause || !entries.length) return cause;
  if (!areKept) return `${cause} This browser has no room for your changes, so leave this tab open.`;
  return `${cause} Your changes wait in this browser, and are saved when the study answers at this address again.`;
}

function tell() {
  told = trouble();
  if (told) notify(told, !connection.obstacle && button("Give that up", giveUp));
}

for (const event of ["sending", "store"]) addEventListener(event, draw);
byId("saved").addEventListener("click", tell);
byId("saved").addEventListener("mousedown", keepFocus);
