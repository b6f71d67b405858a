// Fetching pictures ahead of time. An <img> cannot send the token, so it is given a blob.

import { get, request } from "./api.js";
import { el } from "./dom.js";

const MOST_KEPT = 600;
const urls = new Map();
const examples = new Map();

/** Resolves to a URL, or to null if the photo is gone. */
export function pictureUrl(image, size = "small") {
  const key = `${size} ${image}`;
  const url = urls.get(key) ?? request("photo", { query: { image, size } }).then(URL.createObjectURL, () => null);
  urls.delete(key);
  urls.set(key, url);
  if (urls.size > MOST_KEPT) {
    const [oldest, stale] = urls.entries().next().value;
    urls.delete(oldest);
    stale.then(URL.revokeObjectURL);
  }
  return url;
}

/** An <img> that fills in once its picture has come. */
export function picture(image, size = "small", alt = "") {
  const element = el("img", { alt, draggable: false });
  pictureUrl(image, size).then((url) => url && element.setAttribute("src", url));
  return element;
}

/** A run may have put other pictures under the same ids. */
export function forgetPictures() {
  urls.clear();
  examples.clear();
}

/** A concept keeps its examples once it has enough of the collection's own. */
export async function examplesOf(concept) {
  if (examples.has(concept)) return examples.get(concept);
  const found = (await get("examples", { concept })).examples;
  if (found.length > 2 && found.every(({ source }) => source === "labelled")) {
    examples.set(concept, found);
  }
  return found;
}

export function picturesOf(task) {
  return Promise.all(task.images.map((image) => pictureUrl(image, task.mode === "tag" ? "large" : "small")));
}
