// Adding, describing, renaming and removing concepts. Each is a change to study.yaml.

import { patch, post, remove } from "./api.js";
import { byId } from "./dom.js";
import { openForm } from "./forms.js";
import { picture } from "./pictures.js";
import { goTo, refreshStudy, study } from "./study.js";

export function newConcept({ name = "", examples = [] } = {}) {
  let hint = "";
  if (examples.length) hint = "It starts from these photos.";
  else if (study.reads_text) hint = "It starts from its name, so use plain English words.";
  else if (study.ready) hint = "This study’s features cannot read a name. Pick examples under Search, or just label it.";
  fill("Add a concept", hint, examples);
  openForm("edit", { name }, async (fields) => show(await post("concepts", { ...fields, examples })));
}

export function editConcept({ name, description }) {
  const caveat = study.reads_text ? " The model reads the name, so its tags change with it." : "";
  fill(`Edit ${name}`, `Its labels stay with it under a new name.${caveat}`, []);
  openForm("edit", { name, description }, async (fields) =>
    show(await patch("concepts", { concept: name, ...fields })),
  );
}

export function removeConcept({ name }) {
  byId("removal-title").textContent = `Remove ${name}?`;
  openForm("removal", {}, async () => {
    await remove("concepts", { concept: name });
    await refreshStudy();
    goTo("home");
  });
}

function fill(title, hint, examples) {
  byId("edit-title").textContent = title;
  byId("edit-hint").textContent = hint;
  byId("edit-examples").replaceChildren(...examples.map((image) => picture(image, "small", image)));
}

async function show({ name }) {
  await refreshStudy();
  goTo(...(study.ready ? ["concept", { name }] : ["home"]));
}
