// Who is at this browser.

import { announce, byId } from "./dom.js";

const REMEMBERED_NAME = "search-or-label annotator";
const BROWSER = "search-or-label browser";

if (!localStorage.getItem(BROWSER)) localStorage.setItem(BROWSER, Math.random().toString(36).slice(2));

export const person = { name: localStorage.getItem(REMEMBERED_NAME), browser: localStorage.getItem(BROWSER) };

export function showName() {
  byId("person").textContent = person.name ?? "";
  byId("person").hidden = !person.name;
}

/** The person's name, which is asked for when it is first needed. It is null if they give none. */
export const annotator = async () => person.name ?? askName();

/** The server takes a name in any letter case for the same person's. */
export const isOwn = (name) => name.toLowerCase() === person.name?.toLowerCase();

export function askName() {
  const dialog = byId("welcome");
  byId("name").value = person.name ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.returnValue) {
        person.name = byId("name").value.trim().replace(/\s+/g, " ");
        localStorage.setItem(REMEMBERED_NAME, person.name);
        showName();
        announce("person");
      }
      resolve(person.name);
    };
  });
}
