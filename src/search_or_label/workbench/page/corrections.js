// Saying of one photo that it shows a concept, or that it does not.

import { post } from "./api.js";
import { button, el, once } from "./dom.js";
import { annotator } from "./study.js";

/**
 * Two buttons that show the photo's `label` and set it. A click on the pressed one withdraws the label.
 * `onSaved` gets the new label once it is stored. `seen` gives the photos that were looked at on the way.
 */
export function corrector({ image, concept, label }, onSaved, seen = () => []) {
  const choices = [
    [1, "present", "✓", `Shows ${concept}`],
    [0, "absent", "✕", `Does not show ${concept}`],
  ].map(([value, field, sign, words]) => {
    const correct = async () => {
      const withdraws = label === value;
      const said = withdraws ? { withdrawn: [image] } : { [field]: [image], seen: seen() };
      await post("labels", { annotator: await annotator(), concept, ...said });
      label = withdraws ? null : value;
      for (const choice of choices) choice.setAttribute("aria-pressed", !withdraws && choice.className === field);
      onSaved(label);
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
