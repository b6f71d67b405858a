// Saying of one photo that it shows a concept, or that it does not.

import { post } from "./api.js";
import { button, el, once } from "./dom.js";
import { annotator } from "./study.js";

/** Two buttons that show the photo's `label` and set it. `onSaved` is called once it is stored. */
export function corrector({ image, concept, label }, onSaved) {
  const choices = [
    [1, "present", "✓", `Shows ${concept}`],
    [0, "absent", "✕", `Does not show ${concept}`],
  ].map(([value, field, sign, words]) => {
    const correct = async () => {
      await post("labels", { annotator: await annotator(), concept, [field]: [image] });
      for (const choice of choices) choice.setAttribute("aria-pressed", choice.className === field);
      onSaved(value);
    };
    return button(sign, once(correct), {
      class: field,
      title: words,
      "aria-label": words,
      "aria-pressed": label === value,
    });
  });
  return el("span", { class: "corrector" }, choices);
}

export const whoSaid = (said) =>
  Object.entries(said)
    .map(([name, isPresent]) => `${name}: ${isPresent ? "yes" : "no"}`)
    .join(", ");
