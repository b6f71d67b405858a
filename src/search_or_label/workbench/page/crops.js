// Thumbnails that show the part of a photo where a small thing is, and the switch to whole photos.

import { get } from "./api.js";
import { button, el } from "./dom.js";
import { pictureUrl } from "./pictures.js";
import { study } from "./store.js";

let showsWhole = false;

/** Resolves to a concept's box in a photo, with the `crop` to show of it; or to null. */
export const regionOf = (image, concept) => get("region", { image, concept }).catch(() => null);

/** An <img> of a photo's `crop`, or of the one for its `concept`. Its `crop` is what it shows, once that is known. */
export function thumbnail(image, frame) {
  const element = el("img", { alt: "", draggable: false, class: study.has_tiles ? "thumbnail uncut" : "thumbnail" });
  let turn = 0;
  if (!study.has_tiles) element.crop = null;
  const fill = async () => {
    const own = ++turn;
    let crop = frame.crop ?? null;
    if (frame.concept && study.has_tiles) crop = (await regionOf(image, frame.concept))?.crop ?? null;
    if (crop) for (const button of document.querySelectorAll(".whole-photos")) button.classList.add("needed");
    // A crop needs the original, which may be away.
    if (showsWhole || (crop && !(await pictureUrl(image, "small", { ...frame, crop })))) crop = null;
    const url = await pictureUrl(image, "small", { ...frame, crop });
    if (!url || own !== turn) return;
    element.crop = crop;
    element.classList.toggle("cropped", Boolean(crop));
    element.src = url;
  };
  element.addEventListener("refill", fill);
  fill();
  return element;
}

/** It stays out of sight until a thumbnail has a crop. */
export const wholeSwitch = () =>
  study.has_tiles &&
  button(["Whole photos", el("kbd", {}, "W")], toggleWhole, { class: "whole-photos", "aria-pressed": showsWhole });

function toggleWhole() {
  showsWhole = !showsWhole;
  for (const own of document.querySelectorAll(".whole-photos")) own.ariaPressed = showsWhole;
  for (const own of document.querySelectorAll(".thumbnail")) own.dispatchEvent(new Event("refill"));
}

addEventListener("keydown", (event) => {
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.closest?.("input, dialog");
  if (event.key?.toLowerCase() === "w" && !isTaken && document.querySelector("#view .whole-photos")) toggleWhole();
});
