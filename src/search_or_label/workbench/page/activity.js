// The bar under every view: what was done last, Undo and Redo, and whether all is saved.

import { connection } from "./api.js";
import { button, byId, count, keepFocus, notify, withdrawNotice } from "./dom.js";
import { giveUp, send, unsaved } from "./outbox.js";
import { person } from "./person.js";
import { log } from "./store.js";

const WORDS = { undo: "Undo", redo: "Redo" };

let [told, redone] = ["", null];
/** The unsaved marks on the screen, which are undone before any action is. */
let marks = null;

/** `way` is "undo" or "redo". Resolves to the action. */
export async function reverse(way, id = "latest") {
  const action = await send(WORDS[way], `actions/${id}/${way}`, { body: { annotator: person.name } });
  redone = way === "redo" ? action.id : null;
  if (action.passed_over.length) notify(`That went past what cannot be changed. ${action.passed_over[0]}`);
  return action;
}

/** While the server is away nothing seems to happen, and pressing again would undo more than was meant. */
export function canReverse(way) {
  const { entries, failure } = unsaved();
  const actions = entries.filter(({ isDraft }) => !isDraft);
  if ((connection.obstacle || failure) && actions.at(-1)?.what === WORDS[way]) return false;
  return Boolean(log[way]) || actions.length > 0;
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
