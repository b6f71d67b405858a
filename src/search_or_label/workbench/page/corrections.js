// Saying of one photo that it shows a concept, or that it does not.

import { button, el, notify, once } from "./dom.js";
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
    const words = `${choice.words} ${subject.concept}`;
    const properties = { class: choice.field, title: words, "aria-label": words };
    return button(choice.sign, once(() => correct(subject, choice, { seen, crop: crop(), drawn: drawn() })), properties);
  });
  return following(el("span", { class: "corrector" }, buttons), subject, (tag) => {
    for (const [n, own] of buttons.entries()) own.ariaPressed = labelShown(tag, crop()) === CHOICES[n].label;
  });
}

/** A no to a crop is no label. It shows as one where crops do, unless another place keeps the tag. */
export const labelShown = ({ label, source, denied_in_part }, crop) => label ?? (crop && denied_in_part && !source ? 0 : null);

/** A click on one's own answer takes it back. A colleague's answer stays. */
async function correct({ concept, image }, choice, { seen, crop, drawn }) {
  // Until its picture has come, a no could be about anything.
  if (crop === undefined && !choice.label) return;
  if (drawn && !choice.label) return notify("✕ is about the whole photo. Click the photo to drop the box first.");
  const name = await annotator();
  if (!name) return;
  const tag = tagOf(concept, image);
  const [label, own] = [labelShown(tag, crop), Object.keys(tag.said).find(isOwn)];
  const box = choice.label ? drawn : crop;
  const retracts = !drawn && label === choice.label && tag.said[own] === Boolean(label);
  const others = Object.fromEntries(Object.entries(tag.said).filter(([who]) => who !== own));
  const isOthersYes = tag.label === 1 && !(tag.said[own] && !Object.values(others).includes(true));
  if (box && !choice.label && isOthersYes) return notify("Somebody has said that it is in this photo, perhaps elsewhere. Open the photo to judge all of it.");
  const change = retracts ? { retracted: [image] } : { [choice.field]: [image], boxes: box ? { [image]: box } : {}, ...seen() };
  const what = `${retracts ? "No answer on" : choice.words} ${concept}, for ${image}`;
  const sent = send(what, "labels", { body: { annotator: name, concept, ...change } });
  const said = { ...others, [own ?? name]: Boolean(choice.label) };
  if (retracts) presume(concept, image, { label: null, said: others, denied_in_part: false });
  else if (box && !choice.label && tag.label !== 0) presume(concept, image, { label: null, source: null, said, denied_in_part: true });
  else presume(concept, image, { label: choice.label, said, denied_in_part: false });
  await sent.catch((refusal) => notify(`Not saved: ${what}. ${refusal.message}`));
}

export const isDisputed = (said) => new Set(Object.values(said)).size > 1;

export function whoSaid(said) {
  const votes = Object.entries(said).map(([name, isPresent]) => `${name}: ${isPresent ? "yes" : "no"}`);
  return `${isDisputed(said) ? "Disputed. " : ""}${votes.join(", ")}`;
}
