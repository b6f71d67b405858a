// Saying of one photo, or of a stack, that it shows a concept, or that it does not.

import { button, counted, el, notify, once } from "./dom.js";
import { photosOf } from "./listing.js";
import { send } from "./outbox.js";
import { annotator, isOwn } from "./person.js";
import { presume, tagOf } from "./store.js";

const CHOICES = [
  { label: 1, field: "present", sign: "✓", words: "Shows" },
  { label: 0, field: "absent", sign: "✕", words: "Does not show" },
];

/** Call `draw` with a photo's tag now, and whenever it may have changed while `element` is on the page. */
export function following(element, { concept, image }, draw) {
  element.classList.add("follows");
  element.addEventListener("redraw", () => draw(tagOf(concept, image)));
  draw(tagOf(concept, image));
  return element;
}

addEventListener("tags", () => {
  for (const element of document.querySelectorAll(".follows")) element.dispatchEvent(new Event("redraw"));
});

/**
 * Two buttons that show a photo's label and set it. `seen` gives the request's fields for what was
 * passed over, `crop` the part that is shown in place of the photo, and `drawn` a box around the thing.
 */
export function corrector(subject, { seen = () => ({}), crop = () => null, drawn = () => null } = {}) {
  const buttons = CHOICES.map((choice) => {
    const words = `${choice.words} ${subject.concept}${subject.stack ? `, all ${subject.stack.length}` : ""}`;
    const properties = { class: choice.field, title: words, "aria-label": words };
    return button(choice.sign, once(() => correct(subject, choice, { seen, crop: crop(), drawn: drawn() })), properties);
  });
  return following(el("span", { class: "corrector" }, buttons), subject, () => {
    for (const [n, own] of buttons.entries()) own.ariaPressed = allShow(subject, CHOICES[n].label, crop());
  });
}

/** The tags of a photo, or those of a stack's photos that the page has read. */
export const knownTags = (subject) => photosOf(subject).map((image) => tagOf(subject.concept, image)).filter(Boolean);

export const allShow = (subject, label, crop) => knownTags(subject).every((tag) => labelShown(tag, crop) === label);

/** A no to a crop is no label. It shows as one where crops do, unless another place keeps the tag. */
const labelShown = ({ label, source, denied_in_part }, crop) => label ?? (crop && denied_in_part && !source ? 0 : null);

/** A click on one's own answer takes it back. A colleague's answer stays. */
async function correct(subject, choice, { seen, crop, drawn }) {
  // Until its picture has come, a no could be about anything.
  if (crop === undefined && !choice.label) return;
  if (drawn && !choice.label) return notify("✕ is about the whole photo. Click the photo to drop the box first.");
  const name = await annotator();
  if (!name) return;
  const [{ concept, image }, images, tags] = [subject, photosOf(subject), knownTags(subject)];
  const box = choice.label ? drawn : crop;
  const isPartial = Boolean(box) && !choice.label;
  const retracts = !drawn && allShow(subject, choice.label, crop) && tags.every((tag) => ownAnswer(tag) === Boolean(choice.label));
  if (isPartial && tags.some(isOthersYes)) return notify("Somebody has said that it is in this photo, perhaps elsewhere. Open the photo to judge all of it.");
  const boxes = Object.fromEntries(box ? images.map((own) => [own, box]) : []);
  const change = retracts ? { retracted: images } : { [choice.field]: images, boxes, ...seen() };
  const what = `${retracts ? "No answer on" : choice.words} ${concept}, for ${images.length > 1 ? counted(images.length, "photo") : image}`;
  const sent = send(what, "labels", { body: { annotator: name, concept, ...change } });
  const outcome = (tag) => {
    if (retracts) return { label: null, said: othersSaid(tag), denied_in_part: false };
    const said = { ...othersSaid(tag), [Object.keys(tag.said).find(isOwn) ?? name]: Boolean(choice.label) };
    if (isPartial && tag.label !== 0) return { label: null, source: null, said, denied_in_part: true };
    return { label: choice.label, said, denied_in_part: false };
  };
  presume(concept, tags.map((tag) => [tag.image, outcome(tag)]));
  await sent.catch((refusal) => notify(`Not saved: ${what}. ${refusal.message}`));
}

const ownAnswer = ({ said }) => said[Object.keys(said).find(isOwn)];
const othersSaid = ({ said }) => Object.fromEntries(Object.entries(said).filter(([who]) => !isOwn(who)));
const isOthersYes = (tag) => tag.label === 1 && !(ownAnswer(tag) && !Object.values(othersSaid(tag)).includes(true));

export const isDisputed = (said) => new Set(Object.values(said)).size > 1;

export function whoSaid(said) {
  const votes = Object.entries(said).map(([name, isPresent]) => `${name}: ${isPresent ? "yes" : "no"}`);
  return `${isDisputed(said) ? "Disputed. " : ""}${votes.join(", ")}`;
}
