// Saying of one photo that it shows a concept, or that it does not.

import { post } from "./api.js";
import { button, el, once } from "./dom.js";
import { annotator } from "./study.js";

/**
 * Two buttons that show the photo's `label` and set it. A click on the pressed one withdraws the label,
 * unless that would also void what somebody `said` on a page.
 * `onSaved` gets the new label once it is stored. `seen` gives the request's fields for what was passed over.
 */
export function corrector({ image, concept, label, said }, onSaved, seen = () => ({})) {
  const choices = [
    [1, "present", "✓", `Shows ${concept}`],
    [0, "absent", "✕", `Does not show ${concept}`],
  ].map(([value, field, sign, words]) => {
    const correct = async () => {
      const withdraws = label === value && !whoSaid(said);
      const change = withdraws ? { withdrawn: [image] } : { [field]: [image], ...seen() };
      await post("labels", { annotator: await annotator(), concept, ...change });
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
