// Every mark and action waits here until the server has confirmed it.
//
// All tabs of a study share the queue, in the browser's storage, and any of them may send its first
// entry. So entries arrive in the order in which they were made, and their keys make each count once.

import { attempt, connection, parsed, pause, Refusal } from "./api.js";
import { announce, notify } from "./dom.js";

const prefix = () => `search-or-label outbox 1 ${connection.study} `;

/** This tab's entries by key, for as long as it needs their replies or has their only copy. */
const own = new Map();
let sending = null;
let failure = "";

/** Resolves to the reply, or rejects with the `Refusal`. `what` puts the entry into words. */
export function send(what, route, { method = "POST", body, query } = {}) {
  return new Promise((resolve, reject) => enqueue({ what, route, method, body, query }, { resolve, reject }));
}

/** A draft replaces the one of its task that is still waiting. */
export function sendDraft(task, body) {
  for (const entry of queue()) if (entry.draftOf === task) drop(entry);
  enqueue({ what: "Marks on a page", route: `task/${task}/draft`, method: "POST", body, draftOf: task });
}

/** Resolves once nothing is waiting. */
export function allSent() {
  sending ??= sendAll().finally(() => {
    sending = null;
  });
  return sending.then(() => (queue().length ? allSent() : undefined));
}

/** What the server has not confirmed, whether all of it would outlast this tab, and the server's last excuse. */
export function unsaved() {
  const entries = queue().filter(isWaiting);
  return { entries, areKept: !entries.some((entry) => entry.isOnlyHere), failure };
}

export const waitingActions = () => unsaved().entries.filter(({ draftOf }) => !draftOf);

/** Drop the entry that holds up the others. */
export function giveUp() {
  const [entry] = queue();
  if (entry && failure) settle(entry, { refusal: new Refusal(failure, 400) });
}

const isWaiting = (entry) => entry.isOnlyHere || localStorage.getItem(prefix() + entry.key) !== null;

function queue() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix()));
  const stored = names.map((name) => JSON.parse(localStorage.getItem(name))).filter(Boolean);
  const entries = [...stored.filter(({ key }) => !own.has(key)), ...own.values()];
  return entries.sort((a, b) => a.place - b.place);
}

function enqueue(request, promise) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const entry = { ...request, key, place: Math.max(Date.now(), (queue().at(-1)?.place ?? 0) + 1) };
  try {
    localStorage.setItem(prefix() + key, JSON.stringify(entry));
  } catch {
    entry.isOnlyHere = true;
  }
  if (promise || entry.isOnlyHere) own.set(key, { ...entry, ...promise });
  announce("sending");
  allSent();
}

async function sendAll() {
  for (let [entry] = queue(); entry; [entry] = queue()) {
    try {
      settle(entry, { reply: await parsed(await attempt(entry.route, entry)) });
    } catch (refusal) {
      if (refusal.isFinal) {
        settle(entry, { refusal });
        continue;
      }
      failure = connection.obstacle ? "" : refusal.message;
      announce("sending");
      await pause();
    }
  }
}

function settle(entry, { reply, refusal }) {
  // Another tab may have sent it first, and what followed it too.
  const wasWaiting = isWaiting(entry);
  drop(entry);
  failure = "";
  announce("sending");
  if (!entry.draftOf) announce("sent");
  if (!refusal) entry.resolve?.(reply);
  else if (entry.reject) entry.reject(refusal);
  else if (wasWaiting) notify(`Not saved: ${entry.what}. ${refusal.message}`);
}

function drop(entry) {
  own.delete(entry.key);
  localStorage.removeItem(prefix() + entry.key);
}

addEventListener("storage", ({ key, newValue, oldValue }) => {
  if (!key?.startsWith(prefix())) return;
  announce("sending");
  const entry = JSON.parse(newValue ?? oldValue);
  if (newValue && entry.draftOf) announce("draft", entry);
  if (!newValue && !entry.draftOf) announce("sent");
});

addEventListener("beforeunload", (event) => unsaved().areKept || event.preventDefault());
