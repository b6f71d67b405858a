// Marking a clip among photos, and stepping through its keyframes.

import { button, el, keepFocus } from "./dom.js";
import { isClip, keyframesOf } from "./pictures.js";

export const clipBadge = (image) => isClip(image) && el("span", { class: "clip", title: "A clip" }, "▶");

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** A button for each keyframe; none for a photo. It starts at `time`, or at the best for `concept`. */
export function stepper(image, { concept, time }, show) {
  const element = el("div", { class: "keyframes", role: "group", "aria-label": "Keyframes" });
  keyframesOf(image, concept).then(({ times, best }) => {
    const choose = (chosen) => {
      for (const [index, own] of times.entries()) element.children[index].ariaPressed = own === chosen;
    };
    const step = (own) => () => {
      choose(own);
      show(own);
    };
    element.append(...times.map((own) => button(clock(own), step(own), { onmousedown: keepFocus })));
    choose(time ?? best);
  });
  return element;
}

/** Comma and full stop step through a clip, as in video players. Returns whether the key was one. */
export function stepByKey(event, within) {
  const step = { ",": "previousElementSibling", ".": "nextElementSibling" }[event.key];
  if (step) within.querySelector('.keyframes [aria-pressed="true"]')?.[step]?.click();
  return Boolean(step);
}
