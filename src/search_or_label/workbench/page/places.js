// Where in the page the person is. The address says it, so that Back, a reload and a link all work.

import { keyOf } from "./keywords.js";
import { study } from "./store.js";

/** Details that are empty are left out. */
export const address = (view, details = {}) =>
  `#${new URLSearchParams(Object.entries({ view, ...details }).filter(([, value]) => value))}`;

export const whereabouts = () => ({
  view: study.start,
  ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
});

/** Show a view, or show it afresh. */
export function goTo(view, details) {
  if (location.hash === address(view, details)) dispatchEvent(new Event("hashchange"));
  else location.hash = address(view, details);
}

/** The concept that has this name, or once had it. */
export function conceptNamed(name) {
  const key = keyOf(name);
  const answersToIt = (own) => [own.name, ...own.former_names].some((known) => keyOf(known) === key);
  return study.concepts.find((own) => own.name === name) ?? study.concepts.find(answersToIt);
}

/** Have the address follow its concept's new name, or lead home. Returns the name if the concept is gone. */
export function followConcept() {
  const { view, ...details } = whereabouts();
  const field = ["name", "concept", "review"].find((own) => own in details);
  if (!field) return null;
  const name = conceptNamed(details[field])?.name;
  if (name === details[field]) return null;
  history.replaceState(null, "", name ? address(view, { ...details, [field]: name }) : address("home"));
  return name ? null : details[field];
}
