// Adding, describing, renaming and removing concepts. Each is a change to study.yaml.

import { byId, counted } from "./dom.js";
import { openForm } from "./forms.js";
import { send } from "./outbox.js";
import { annotator } from "./person.js";
import { pictureOfPart } from "./pictures.js";
import { goTo } from "./places.js";
import { refresh, study } from "./store.js";

export function newConcept({ name = "", examples = [], onAdded = () => {} } = {}) {
  let hint = "";
  if (examples.length) hint = "It starts from these photos.";
  else if (study.reads_text) hint = "It starts from its name, so use plain English words.";
  else if (study.ready) hint = "This study’s features cannot read a name. Pick examples under Search, or just label it.";
  fill("Add a concept", hint, examples);
  askAndAdd(name, "concepts", (fields) => ({ ...fields, examples }), onAdded);
}

/** Too many `photos` for study.yaml to list as examples are tagged by a batch, which takes nothing but a name. */
export function newConceptByBatch({ name = "", photos, count, hint, preview, onAdded }) {
  fill(`Make a concept of ${counted(count, "photo")}`, hint, preview, { asksOnlyName: true });
  askAndAdd(name, "batches", (fields) => ({ concept: fields.name, photos, is_new: true }), onAdded);
}

function askAndAdd(name, route, bodyOf, onAdded) {
  openForm("edit", { name }, async (fields) => {
    const body = { ...bodyOf(fields), annotator: await annotator() };
    await send(`Add the concept ${fields.name}`, route, { body });
    onAdded();
    await refresh();
    if (byId("edit").open) goTo(...(study.ready ? ["concept", { name: fields.name.trim() }] : ["home"]));
  });
}

export function editConcept(concept) {
  const { name, description, looks_for } = concept;
  fill(`Edit ${name}`, "A new name keeps its labels, and what the model looks for.", []);
  openForm("edit", { name, description, looks_for }, async (fields) => {
    // What was left alone is not sent, so that it cannot undo a colleague's edit.
    const changes = Object.entries(fields).filter(([field, value]) => value.trim() !== concept[field]);
    if (!changes.length) return;
    const body = { concept: name, ...Object.fromEntries(changes), annotator: await annotator() };
    await send(`Edit the concept ${name}`, "concepts", { method: "PATCH", body });
  });
}

export function removeConcept({ name }) {
  byId("removal-title").textContent = `Remove ${name}?`;
  openForm("removal", {}, async () => {
    const query = { concept: name, annotator: await annotator() };
    await send(`Remove the concept ${name}`, "concepts", { method: "DELETE", query });
    if (byId("removal").open) goTo("home");
  });
}

function fill(title, hint, examples, { asksOnlyName = false } = {}) {
  byId("edit-details").hidden = asksOnlyName;
  byId("edit-title").textContent = title;
  byId("edit-hint").textContent = hint;
  byId("edit-examples").replaceChildren(...examples.map((image) => pictureOfPart(image, image)));
}
