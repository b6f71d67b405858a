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

/** Two buttons that show a photo's label and set it. `seen` gives the request's fields for what was passed over. */
export function corrector(subject, seen = () => ({})) {
  const buttons = CHOICES.map((choice) => {
    const words = `${choice.words} ${subject.concept}`;
    const properties = { class: choice.field, title: words, "aria-label": words };
    return button(choice.sign, once(() => correct(subject, choice, seen)), properties);
  });
  return following(el("span", { class: "corrector" }, buttons), subject, ({ label }) => {
    for (const [n, own] of buttons.entries()) own.ariaPressed = label === CHOICES[n].label;
  });
}

/** A click on one's own answer takes it back. A colleague's answer stays. */
async function correct({ concept, image }, choice, seen) {
  const name = await annotator();
  if (!name) return;
  const { label, said } = tagOf(concept, image);
  const own = Object.keys(said).find(isOwn);
  const retracts = label === choice.label && own !== undefined && said[own] === Boolean(label);
  const others = Object.fromEntries(Object.entries(said).filter(([who]) => who !== own));
  const change = retracts ? { retracted: [image] } : { [choice.field]: [image], ...seen() };
  const what = `${retracts ? "No answer on" : choice.words} ${concept}, for ${image}`;
  const sent = send(what, "labels", { body: { annotator: name, concept, ...change } });
  if (retracts) presume(concept, image, { label: null, said: others });
  else presume(concept, image, { label: choice.label, said: { ...others, [own ?? name]: Boolean(choice.label) } });
  await sent.catch((refusal) => notify(`Not saved: ${what}. ${refusal.message}`));
}

export const isDisputed = (said) => new Set(Object.values(said)).size > 1;

export function whoSaid(said) {
  const votes = Object.entries(said).map(([name, isPresent]) => `${name}: ${isPresent ? "yes" : "no"}`);
  return `${isDisputed(said) ? "Disputed. " : ""}${votes.join(", ")}`;
}
