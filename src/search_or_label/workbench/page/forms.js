// A dialog with a form, which stays open and says why if the server refuses what it asks for.

import { Refusal } from "./api.js";
import { byId, prose } from "./dom.js";

/** `act` gets the form's fields, the pressed button among them, and returns true to keep the dialog open. */
export function openForm(id, values, act) {
  const dialog = byId(id);
  const form = dialog.querySelector("form.fields");
  const problem = form.querySelector(".problem");
  form.reset();
  form.ariaBusy = false;
  problem.replaceChildren();
  for (const [name, value] of Object.entries(values)) {
    form.elements[name][typeof value === "boolean" ? "checked" : "value"] = value;
  }
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    problem.replaceChildren();
    form.ariaBusy = true;
    const opening = form.onsubmit;
    const isStillOpen = () => dialog.open && form.onsubmit === opening;
    try {
      if (!(await act(Object.fromEntries(new FormData(form, event.submitter)))) && isStillOpen()) dialog.close();
    } catch (error) {
      if (!(error instanceof Refusal && isStillOpen())) throw error;
      problem.replaceChildren(...prose(error.message));
    } finally {
      form.ariaBusy = false;
    }
  };
  dialog.showModal();
}
