// One photo, large, with its tags, where they come from, and the photos that look like it.

import { get } from "./api.js";
import { clipBadge, stepByKey, stepper } from "./clips.js";
import { corrector, whoSaid } from "./corrections.js";
import { button, byId, el } from "./dom.js";
import { newConcept } from "./editing.js";
import { picture } from "./pictures.js";
import { percent } from "./quality.js";
import { goTo } from "./study.js";

const SIMILAR = 9;
const MOST_UNTAGGED = 8;

let shown = null;

/** A picture that opens its photo, or a clip at `frame`. `onCorrected` is called if a label changes there. */
export const opener = (image, onCorrected, frame = {}) =>
  button([picture(image, "small", "", frame), clipBadge(image)], () => showPhoto(image, onCorrected, frame), {
    class: "open",
    "aria-label": image,
  });

export async function showPhoto(image, onCorrected = () => {}, frame = {}) {
  const [dialog, tags, similar] = ["photo", "photo-tags", "photo-similar"].map(byId);
  const leaveFor = (action) => () => {
    dialog.close();
    action();
  };
  shown = image;
  byId("photo-title").textContent = image;
  const large = (own) => picture(image, "large", image, own);
  const step = (time) => byId("photo-frame").firstChild.replaceWith(large({ time }));
  byId("photo-frame").replaceChildren(large(frame), stepper(image, frame, step));
  dialog.onkeydown = (event) => void stepByKey(event, dialog);
  byId("photo-search").onclick = leaveFor(() => goTo("search", { like: image }));
  byId("photo-concept").onclick = leaveFor(() => newConcept({ examples: [image] }));
  tags.replaceChildren();
  similar.replaceChildren();
  if (!dialog.open) dialog.showModal();
  byId("photo-title").focus();

  const [{ concepts }, { images }] = await Promise.all([
    get("photo/tags", { image }),
    get("search", { like: image, limit: SIMILAR + 1 }),
  ]);
  if (shown !== image) return;
  const listed = concepts.slice(0, concepts.filter(({ source }) => source).length + MOST_UNTAGGED);
  tags.replaceChildren(...listed.map((row) => tagRow({ ...row, image }, onCorrected)));
  const others = images.filter((other) => other !== image).slice(0, SIMILAR);
  similar.replaceChildren(...others.map((other) => opener(other, onCorrected)));
}

function tagRow(row, onCorrected) {
  const origin = el("span", { class: "muted" }, originOf(row));
  const item = el("li", { class: row.source ? "tagged" : "" }, el("div", {}, el("b", {}, row.concept), origin));
  item.append(
    corrector(row, (label) => {
      item.className = label ? "tagged" : "";
      origin.textContent = { 1: "Tagged by you", 0: "Not tagged, as you said", null: "Left to the model again" }[label];
      onCorrected();
    }),
  );
  return item;
}

function originOf({ source, label, said, chance }) {
  if (label === null) return `${source ? "Tagged by the model" : "Not tagged"}, ${percent(chance)} likely`;
  const votes = whoSaid(said);
  return `${source ? "Tagged" : "Not tagged"} by a person’s label${votes && ` (${votes})`}`;
}
