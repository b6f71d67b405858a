// Marks that are not saved yet. The server keeps them; the browser, until the server has them.

import { request } from "./api.js";

const PAUSE_MS = 150;
const keyOf = (task) => `search-or-label draft ${task.id}`;

let waiting = null;
let timer;
let sending = Promise.resolve();

export function draftOf(task) {
  const unsent = JSON.parse(localStorage.getItem(keyOf(task)));
  return unsent?.version === task.version ? unsent : task.draft;
}

export function keepDraft(task, marks) {
  const draft = { ...marks, version: task.version };
  localStorage.setItem(keyOf(task), JSON.stringify(draft));
  waiting = { task, draft };
  clearTimeout(timer);
  timer = setTimeout(sendDraft, PAUSE_MS);
}

/** Drafts go one after the other, so that an older one never arrives last. */
export function sendDraft() {
  if (!waiting) return sending;
  const { task, draft } = waiting;
  waiting = null;
  sending = sending
    .then(() => request(`task/${task.id}/draft`, { method: "POST", body: draft, keepalive: true }))
    .then(() => localStorage.getItem(keyOf(task)) === JSON.stringify(draft) && dropDraft(task))
    // The browser's copy stays, and saving the page will say what is wrong.
    .catch(() => {});
  return sending;
}

export function dropDraft(task) {
  localStorage.removeItem(keyOf(task));
}

addEventListener("pagehide", sendDraft);
