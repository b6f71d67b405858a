// One photo, large, with its tags, where they come from and where they are in it, and the photos that look like it.

import { get } from "./api.js";
import { Outline, partOf } from "./boxes.js";
import { clipBadge, stepByKey, stepper } from "./clips.js";
import { corrector, following, whoSaid } from "./corrections.js";
import { regionOf, thumbnail } from "./crops.js";
import { button, byId, el } from "./dom.js";
import { newConcept } from "./editing.js";
import { keyOf } from "./keywords.js";
import { isAt, keyframesOf, pictureUrl } from "./pictures.js";
import { goTo, whereabouts } from "./places.js";
import { percent } from "./quality.js";
import { forgetUnlisted, learn, study } from "./store.js";

const SIMILAR = 9;
/** The filter leads to the others. */
const MOST_LISTED = 50;
const FEW = 8;

const [dialog, filter] = ["photo", "photo-filter"].map(byId);
const picture = byId("photo-picture").querySelector("img");
const outline = new Outline(picture);
/** The photo, a clip's `time`, the `concept` whose place is outlined, and a box that was `drawn`. */
let shown = {};
/** The concepts, in the order that they had when the photo was opened. */
let listed = [];

/** A picture that opens its photo. `frame` may have a clip's `time`, and a `concept` or a `box` to outline. */
export const opener = (image, frame = {}) =>
  button([thumbnail(image, frame), clipBadge(image)], () => showPhoto(image, frame), {
    class: "open",
    "aria-label": image,
  });

async function showPhoto(image, { concept, time, box }) {
  const similar = byId("photo-similar");
  const leaveFor = (action) => () => {
    dialog.close();
    action(partOf(image, shown.drawn));
  };
  forgetUnlisted(shown.image);
  [shown, listed, filter.value] = [{ image, concept, time, box }, [], ""];
  byId("photo-title").textContent = picture.alt = image;
  picture.removeAttribute("src");
  byId("photo-keyframes").replaceChildren(stepper(image, shown, (own) => showFrame({ time: own, drawn: null })));
  byId("photo-search").onclick = leaveFor((like) => goTo("search", { like, where: whereabouts().where }));
  byId("photo-concept").onclick = leaveFor((example) => newConcept({ examples: [example] }));
  filter.hidden = study.concepts.length <= FEW;
  listTags();
  similar.replaceChildren();
  // Nothing outside a dialog can be clicked, so Undo comes along.
  dialog.append(byId("activity"));
  if (!dialog.open) dialog.showModal();
  byId("photo-title").focus();

  const [{ images }] = await Promise.all([get("search", { like: image, limit: SIMILAR + 1 }), readTags(image), showFrame()]);
  const others = images.filter((other) => other !== image).slice(0, SIMILAR);
  if (shown.image === image) similar.replaceChildren(...others.map((other) => opener(other)));
}

/** Bring the picture and its outline into line with `shown`, after this change to it. */
async function showFrame(change = {}) {
  shown = { ...shown, ...change };
  const wanted = shown;
  const { image, concept, drawn } = wanted;
  outline.show(drawn, true);
  describeOutline(null);
  const region = !drawn && (concept ? await regionOf(image, concept) : wanted.box);
  wanted.time ??= region?.time ?? (await keyframesOf(image, concept)).best;
  const url = await pictureUrl(image, "large", { time: wanted.time });
  if (shown !== wanted) return;
  if (url) picture.src = url;
  if (!region || region.w * region.h === 1 || !isAt(region, wanted.time)) return;
  outline.show(region);
  describeOutline(concept ?? "the search");
}

function describeOutline(subject) {
  const { drawn, concept } = shown;
  const usual = `${subject ? `Outlined: the place for ${subject}. ` : ""}Drag a box to point at something.`;
  byId("photo-hint").textContent = drawn ? "✓ beside a concept now says that it is here. Click the photo to drop the box." : usual;
  byId("photo-search").textContent = drawn ? "More like this part" : "More like this";
  byId("photo-concept").textContent = drawn ? "Make a concept of this part" : "Make a concept of it";
  for (const name of dialog.querySelectorAll(".where")) name.ariaPressed = !drawn && name.textContent === concept;
}

const point = (box) => showFrame({ drawn: box && { ...box, time: shown.time } });

async function readTags(image) {
  const rows = await learn(async () => (await get("photo/tags", { image })).concepts.map((row) => ({ ...row, image })));
  if (shown.image !== image) return forgetUnlisted(image);
  const concepts = new Set(rows.map(({ concept }) => concept));
  if (concepts.size === listed.length && listed.every((concept) => concepts.has(concept))) return;
  listed = [...concepts];
  listTags();
  if (!shown.concept && !shown.box && rows[0]?.source) await showFrame({ concept: rows[0].concept });
}

function listTags() {
  const [typed, aliases] = [keyOf(filter.value), new Map(study.concepts.map((own) => [own.name, own.aliases]))];
  const fits = (concept) => [concept, ...(aliases.get(concept) ?? [])].some((name) => keyOf(name).includes(typed));
  const matching = typed ? listed.filter(fits) : listed;
  byId("photo-tags").replaceChildren(...matching.slice(0, MOST_LISTED).map((concept) => tagRow({ concept, image: shown.image })));
}

function tagRow(subject) {
  const origin = el("span", { class: "muted" });
  const name = button(subject.concept, () => showFrame({ concept: subject.concept, drawn: null }), {
    class: "where",
    title: "Show where",
    "aria-pressed": subject.concept === shown.concept,
  });
  const item = el("li", {}, el("div", {}, name, origin), corrector(subject, { drawn: () => shown.drawn }));
  return following(item, subject, (tag) => {
    item.classList.toggle("tagged", Boolean(tag.label ?? tag.source));
    origin.textContent = origin.title = originOf(tag);
  });
}

function originOf({ source, label, said, chance, denied_in_part }) {
  const votes = denied_in_part ? "A crop of it was denied" : whoSaid(said);
  if (label !== null) return `${label ? "Tagged" : "Not tagged"}${votes ? `. ${votes}` : " by a person’s label"}`;
  const likely = chance === undefined ? "" : `, ${percent(chance)} likely`;
  return `${source ? "Tagged by the model" : "Not tagged"}${likely}${votes && `. ${votes}`}`;
}

byId("photo-picture").append(outline.element);
outline.listen({ onBox: point, onClick: () => point(null) });
byId("photo-picture").addEventListener("keydown", (event) => {
  const box = outline.nudged(event);
  if (!box) return;
  event.preventDefault();
  point(box);
});
filter.addEventListener("input", listTags);
dialog.addEventListener("keydown", (event) => event.target === filter || stepByKey(event, dialog));
dialog.addEventListener("close", () => dialog.open || document.body.append(byId("activity")));
addEventListener("store", () => dialog.open && readTags(shown.image));
