// The study as the server has it now, who is at this browser, and where in the page they are.

import { get } from "./api.js";
import { byId } from "./dom.js";

const REMEMBERED_NAME = "search-or-label annotator";
const BROWSER = "search-or-label browser";

export const study = {};

export async function refreshStudy() {
  Object.assign(study, await get("study"));
}

if (!localStorage.getItem(BROWSER)) localStorage.setItem(BROWSER, Math.random().toString(36).slice(2));
export const browserId = localStorage.getItem(BROWSER);

let name = localStorage.getItem(REMEMBERED_NAME);

export function showName() {
  byId("person").textContent = name ?? "";
  byId("person").hidden = !name;
}

/** The person's name, which is asked for when it is first needed. */
export const annotator = async () => name ?? askName();

export function askName() {
  const dialog = byId("welcome");
  byId("name").value = name ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      name = (dialog.returnValue && byId("name").value.trim()) || name;
      if (name) localStorage.setItem(REMEMBERED_NAME, name);
      showName();
      resolve(name || askName());
    };
  });
}

/** The address of a view, so that Back, a reload and a link all work. */
export const address = (view, details = {}) => `#${new URLSearchParams({ view, ...details })}`;

export const whereabouts = () => ({
  view: study.start,
  ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
});

/** Show a view, or show it afresh. */
export function goTo(view, details) {
  if (location.hash === address(view, details)) dispatchEvent(new Event("hashchange"));
  else location.hash = address(view, details);
}
