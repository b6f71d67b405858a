// Fetching pictures ahead of time. An <img> cannot send the token, so it is given a blob.

import { get, request } from "./api.js";
import { splitPart } from "./boxes.js";
import { el } from "./dom.js";
import { study } from "./store.js";

const MOST_KEPT = 600;
const NO_KEYFRAMES = { times: [], best: null };
const urls = new Map();
const examples = new Map();

export const isClip = (image) => study.clip_suffixes.some((suffix) => image.toLowerCase().endsWith(suffix));

/** Resolves to a clip's `times`, and the `best` of them for a concept. */
export const keyframesOf = (image, concept) =>
  isClip(image) ? get("keyframes", { image, concept }).catch(() => NO_KEYFRAMES) : Promise.resolve(NO_KEYFRAMES);

/** A box's time is rounded. A photo has none. */
export const isAt = (box, time) => Math.abs((box.time ?? time) - time) < 0.001;

/** Resolves to a URL, or to null if the photo is gone. A clip shows `time`, or its best for `concept`. */
export function pictureUrl(image, size = "small", { concept, crop, time = crop?.time ?? undefined } = {}) {
  if (concept && time === undefined && isClip(image)) {
    return keyframesOf(image, concept).then(({ best }) => pictureUrl(image, size, { time: best, crop }));
  }
  const query = { image, size, time, crop: crop ? `${[crop.x, crop.y, crop.w, crop.h]}` : null };
  const key = JSON.stringify(query);
  const url = urls.get(key) ?? request("photo", { query }).then(URL.createObjectURL, () => null);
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
export function picture(image, size = "small", alt = "", frame = {}) {
  const element = el("img", { alt, draggable: false });
  pictureUrl(image, size, frame).then((url) => url && element.setAttribute("src", url));
  return element;
}

/** The same for an id that may name a part of a photo. */
export function pictureOfPart(id, alt = "") {
  const { image, box } = splitPart(id);
  return picture(image, "small", alt, { crop: box });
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

/** A crop needs the original. Where that is away, the task loses the crop and shows the whole photo. */
export function picturesOf(task) {
  const size = task.mode === "tag" ? "large" : "small";
  const urlOf = async (image) => {
    const cropped = Object.hasOwn(task.crops, image) && (await pictureUrl(image, size, { crop: task.crops[image] }));
    if (!cropped) delete task.crops[image];
    return cropped || pictureUrl(image, size, { concept: task.concept });
  };
  return Promise.all(task.images.map(urlOf));
}
