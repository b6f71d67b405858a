// A stack, opened in a grid: each shot of a burst, and a mark for each.

import { button, counted, el, keepFocus } from "./dom.js";
import { picture } from "./pictures.js";
import { showZoomState, zoom } from "./zoom.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

/** Show the `images`, of which some are `marked`. Resolves to those that are when it closes. */
export function openStack(images, concept, marked) {
  const isMarked = (tile) => tile.ariaChecked === "true";
  const toggle = (tile) => tile.setAttribute("aria-checked", !isMarked(tile));
  const enlarge = (image) => {
    showZoomState(null);
    zoom(image, { concept });
  };

  function onKey(event, index) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (event.key in STEPS) tiles[index + STEPS[event.key]]?.focus();
    else if (![" ", "z", "s", "enter"].includes(key)) return;
    event.preventDefault();
    if (event.repeat) return;
    if (key === " ") toggle(tiles[index]);
    if (key === "z") enlarge(images[index]);
    if (key === "s" || key === "enter") dialog.close();
  }

  const tiles = images.map((image, index) =>
    el(
      "div",
      {
        class: "tile",
        role: "checkbox",
        "aria-checked": marked.has(image),
        "aria-label": image,
        tabindex: 0,
        onclick: ({ target }) => (target.matches(".corner") ? enlarge(image) : toggle(tiles[index])),
        onkeydown: (event) => onKey(event, index),
      },
      picture(image, "small", "", { concept }),
      el("span", { class: "corner enlarge", title: "Zoom", "aria-hidden": true, onmousedown: keepFocus }),
    ),
  );
  const dialog = el(
    "dialog",
    { class: "wide open-stack", "aria-labelledby": "stack-title" },
    el("h2", { id: "stack-title" }, `A burst of ${counted(images.length, "photo")}`),
    el("p", { class: "muted" }, `Mark each that shows ${concept}.`),
    el("div", { class: "shots", role: "group", "aria-label": `Photos that show ${concept}` }, tiles),
    button(["Done", el("kbd", {}, "Enter")], () => dialog.close(), { class: "primary" }),
  );
  document.body.append(dialog);
  dialog.showModal();
  tiles[0].focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(new Set(images.filter((_, index) => isMarked(tiles[index]))));
    });
  });
}
