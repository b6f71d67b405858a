// One photo, large, with its tags, where they come from, and the photos that look like it.

import { get } from "./api.js";
import { clipBadge, stepByKey, stepper } from "./clips.js";
import { corrector, following, whoSaid } from "./corrections.js";
import { button, byId, el } from "./dom.js";
import { newConcept } from "./editing.js";
import { keyOf } from "./keywords.js";
import { picture } from "./pictures.js";
import { goTo } from "./places.js";
import { percent } from "./quality.js";
import { learn, study } from "./store.js";

const SIMILAR = 9;
/** The filter leads to the others. */
const MOST_LISTED = 50;
const FEW = 8;

const [dialog, filter] = ["photo", "photo-filter"].map(byId);
let shown = null;
/** The concepts, in the order that they had when the photo was opened. */
let listed = [];

/** A picture that opens its photo, or a clip at `frame`. */
export const opener = (image, frame = {}) =>
  button([picture(image, "small", "", frame), clipBadge(image)], () => showPhoto(image, frame), {
    class: "open",
    "aria-label": image,
  });

async function showPhoto(image, frame) {
  const similar = byId("photo-similar");
  const leaveFor = (action) => () => {
    dialog.close();
    action();
  };
  [shown, listed, filter.value] = [image, [], ""];
  byId("photo-title").textContent = image;
  const large = (own) => picture(image, "large", image, own);
  const step = (time) => byId("photo-frame").firstChild.replaceWith(large({ time }));
  byId("photo-frame").replaceChildren(large(frame), stepper(image, frame, step));
  byId("photo-search").onclick = leaveFor(() => goTo("search", { like: image }));
  byId("photo-concept").onclick = leaveFor(() => newConcept({ examples: [image] }));
  filter.hidden = study.concepts.length <= FEW;
  listTags();
  similar.replaceChildren();
  // Nothing outside a dialog can be clicked, so Undo comes along.
  dialog.append(byId("activity"));
  if (!dialog.open) dialog.showModal();
  byId("photo-title").focus();

  const [{ images }] = await Promise.all([get("search", { like: image, limit: SIMILAR + 1 }), readTags(image)]);
  const others = images.filter((other) => other !== image).slice(0, SIMILAR);
  if (shown === image) similar.replaceChildren(...others.map((other) => opener(other)));
}

async function readTags(image) {
  const rows = await learn(async () => (await get("photo/tags", { image })).concepts.map((row) => ({ ...row, image })));
  const concepts = rows.map(({ concept }) => concept);
  const areSame = concepts.length === listed.length && concepts.every((concept) => listed.includes(concept));
  if (shown !== image || areSame) return;
  listed = concepts;
  listTags();
}

function listTags() {
  const matching = listed.filter((concept) => keyOf(concept).includes(keyOf(filter.value)));
  byId("photo-tags").replaceChildren(...matching.slice(0, MOST_LISTED).map((concept) => tagRow({ concept, image: shown })));
}

function tagRow(subject) {
  const origin = el("span", { class: "muted" });
  const item = el("li", {}, el("div", {}, el("b", {}, subject.concept), origin), corrector(subject));
  return following(item, subject, (tag) => {
    item.classList.toggle("tagged", Boolean(tag.label ?? tag.source));
    origin.textContent = origin.title = originOf(tag);
  });
}

function originOf({ source, label, said, chance }) {
  const votes = whoSaid(said);
  if (label !== null) return `${label ? "Tagged" : "Not tagged"}${votes ? `. ${votes}` : " by a person’s label"}`;
  const likely = chance === undefined ? "" : `, ${percent(chance)} likely`;
  return `${source ? "Tagged by the model" : "Not tagged"}${likely}${votes && `. ${votes}`}`;
}

filter.addEventListener("input", listTags);
dialog.addEventListener("keydown", (event) => event.target === filter || stepByKey(event, dialog));
dialog.addEventListener("close", () => dialog.open || document.body.append(byId("activity")));
addEventListener("store", () => dialog.open && readTags(shown));
