// What can be done with a selection: tag it, untag it, make it a concept, download it.

import { get } from "./api.js";
import { choose, conceptOffers } from "./choosing.js";
import { button, counted, notify } from "./dom.js";
import { newConcept, newConceptByBatch } from "./editing.js";
import { exportTags } from "./handover.js";
import { send } from "./outbox.js";
import { annotator } from "./person.js";

/** A request may have 1 MB, and holds a little more than the selection. */
const MOST_BYTES = 990_000;
const MOST_EXAMPLES = 20;
const PREVIEWED = 5;

export const NO_CHECK = "A batch does not count as checking.";
const WHAT_A_BATCH_IS = `One Undo takes it back. ${NO_CHECK}`;

/** The `subject` is what the view is about: a `concept`, and a search's `text` or what it is `like`. */
export function batchButtons(selection, subject) {
  const actions = {
    Tag: () => tag(selection, "Tag", subject),
    Untag: () => tag(selection, "Untag", subject),
    "Make a concept": () => makeConcept(selection, subject),
    Download: () => fitsRequest(selection) && exportTags({ photos: selection.photos, count: selection.count }),
  };
  return Object.entries(actions).map(([words, action]) => button(words, action));
}

function fitsRequest({ photos }) {
  const fits = new Blob([JSON.stringify(photos)]).size <= MOST_BYTES;
  if (!fits) notify("These are too many photos to send one by one. Pick fewer, or write a query and select all.");
  return fits;
}

async function tag(selection, verb, { concept: first }) {
  const name = fitsRequest(selection) && (await annotator());
  if (!name) return;
  const [title, present] = [`${verb} ${counted(selection.count, "photo")}`, verb === "Tag"];
  const offers = (text) => conceptOffers(text, { first, mayBeNew: present });
  choose({ title, hint: WHAT_A_BATCH_IS, noun: "concept", offers, verbs: [verb] }, ({ name: concept, isNew = false }) => {
    const [what, restore] = [`${title}: ${concept}`, selection.saved()];
    const body = { annotator: name, concept, photos: selection.photos, present, is_new: isNew };
    selection.clear();
    send(what, "batches", { body }).catch((refusal) => {
      if (!selection.count) restore();
      notify(`Not saved: ${what}. ${refusal.message}`);
    });
  });
}

/** A few photos become its examples, with the one that the search is `like`. */
export async function makeConcept(selection, { text: name, like }) {
  const [{ photos, count }, onAdded] = [selection, () => selection.clear()];
  if (count <= MOST_EXAMPLES) {
    const examples = [like, ...(await firstOf(selection, count))].filter(Boolean);
    newConcept({ name, examples: [...new Set(examples)], onAdded });
  } else if (fitsRequest(selection) && (await annotator())) {
    newConceptByBatch({ name, photos, count, hint: WHAT_A_BATCH_IS, preview: await firstOf(selection, PREVIEWED), onAdded });
  }
}

async function firstOf({ parts, photos: { where, but } }, number) {
  if (where === undefined || !number) return parts.slice(0, number);
  const [{ images }, leftOut] = [await get("photos", { where, limit: number + but.length }), new Set(but)];
  return images.filter((image) => !leftOut.has(image)).slice(0, number);
}
