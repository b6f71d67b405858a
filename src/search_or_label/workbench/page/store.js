// What the page knows of the study. Views read from here, and the event "store" tells them to look again.

import { connection, get, pause } from "./api.js";
import { announce } from "./dom.js";
import { allSent, waitingActions } from "./outbox.js";
import { person } from "./person.js";

const POLL_MS = { running: 700, idle: 1500 };
/** Ids go into the address of a request, which proxies limit. */
const IDS_PER_REQUEST = 30;

/** The replies of `GET /api/study` and `GET /api/run`, and the actions that this person can `undo` and `redo`. */
export const [study, run, log] = [{}, {}, {}];

/** By photo, then by concept: `source`, `label`, what people `said` and `denied_in_part`, as of an `edition`. */
const tags = new Map();

/** Rises with every change, be it the server's or one that this tab has only just asked for. */
let edition = 0;
let mustLook = true;
let looking = Promise.resolve();

export const currentEdition = () => edition;
export const tagOf = (concept, image) => tags.get(image)?.get(concept);

function amend(concept, image, change) {
  if (!tags.has(image)) tags.set(image, new Map());
  tags.get(image).set(concept, { ...tagOf(concept, image), ...change });
}

/** Show changes, given as pairs of a photo and a change, before the server has confirmed them. */
export function presume(concept, changes) {
  edition += 1;
  for (const [image, change] of changes) amend(concept, image, change);
  announce("tags");
}

/** An opened photo has a tag for each of thousands of concepts. Only those that a view has listed are needed later. */
export function forgetUnlisted(image) {
  for (const [concept, { isListed }] of tags.get(image) ?? []) if (!isListed) tags.get(image).delete(concept);
}

/** Take in the rows that `read` resolves to, unless a click has overtaken them. Resolves to the rows. */
export async function learn(read) {
  const [asOf, wasSaved] = [edition, !waitingActions().length];
  const rows = await read();
  const isCurrent = wasSaved && asOf === edition;
  for (const row of rows) {
    const { concept, image } = row;
    if (isCurrent || !tagOf(concept, image)) amend(concept, image, { ...row, edition: isCurrent ? edition : null });
  }
  announce("tags");
  return rows;
}

/** Resolves to the reply of `GET /api/tags` for a query, with its photos as `items`. */
export async function readTags(concept, query) {
  let page = null;
  const items = await learn(async () => {
    page = await get("tags", { concept, ...query });
    const row = (image, n) => ({
      concept,
      image,
      source: page.sources[n],
      label: page.labels[n],
      said: page.said[n],
      denied_in_part: page.denied_in_part[n],
    });
    return page.images.map(row);
  });
  for (const { image } of items) amend(concept, image, { isListed: true });
  return { ...page, items };
}

/** Read those of these photos' tags that are unknown, or may have changed. */
export async function freshen(concept, images) {
  const stale = images.filter((image) => tagOf(concept, image)?.edition !== edition);
  for (let start = 0; start < stale.length; start += IDS_PER_REQUEST) {
    // A photo or the concept may be gone by now, which the view finds out by itself.
    await readTags(concept, { image: stale.slice(start, start + IDS_PER_REQUEST) }).catch(() => {});
  }
}

/** Ask the server what is new. Resolves once the store has it. */
export function refresh() {
  mustLook = true;
  return lookInTurn();
}

/** Keep the store current, whoever changes the study. */
export async function watch() {
  const quietly = (look) => () => document.hidden || look().catch(() => {});
  addEventListener("sent", () => {
    mustLook = true;
    if (!waitingActions().length) allSent().then(quietly(lookInTurn));
  });
  addEventListener("person", quietly(refresh));
  document.addEventListener("visibilitychange", quietly(lookInTurn));
  for (;;) {
    // A tab that was closed may have left something to send.
    allSent();
    await pause(run.running ? POLL_MS.running : POLL_MS.idle);
    await quietly(lookInTurn)();
  }
}

function lookInTurn() {
  looking = looking.then(look, look);
  return looking;
}

async function look() {
  const isAsked = mustLook;
  mustLook = false;
  const now = await get("run");
  const isNew = isAsked || now.revision !== run.revision;
  if (isNew) {
    const own = person.name && get("actions", { annotator: person.name, limit: 0 });
    const replies = await Promise.all([get("study"), own]);
    Object.assign(study, replies[0]);
    Object.assign(log, replies[1]);
    connection.study = study.id;
    edition += 1;
  }
  Object.assign(run, now);
  announce("run");
  if (isNew) announce("store");
}
