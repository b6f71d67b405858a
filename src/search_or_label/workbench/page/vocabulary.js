// Taking the concepts from a keyword list on the person's own computer.

import { Refusal } from "./api.js";
import { button, count, el, notify } from "./dom.js";
import { send } from "./outbox.js";
import { annotator } from "./person.js";
import { goTo } from "./places.js";
import { refresh } from "./store.js";

/** In Base64, that just fits into a request. */
const MOST_BYTES = 700_000;

export const keywordListButton = () =>
  button("Use a keyword list", chooseFile, { title: "A Lightroom keyword list, a plain list or a table" });

function chooseFile() {
  const input = el("input", { type: "file", onchange: () => upload(input.files[0]) });
  input.click();
}

async function upload(file) {
  const refuse = (why) => notify(`${file.name} was not taken. ${why}`);
  if (file.size > MOST_BYTES) {
    const sizes = `It has ${count(Math.ceil(file.size / 1000))} kB, and the page takes at most ${MOST_BYTES / 1000} kB.`;
    return refuse(`${sizes} If it is a keyword list, name it as \`vocabulary\` in study.yaml.`);
  }
  const body = { name: file.name, content: await inBase64(file), annotator: await annotator() };
  try {
    await send(`Use the keyword list ${file.name}`, "vocabulary", { body });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return refuse(error.message);
  }
  await refresh();
  goTo("home");
}

const inBase64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
