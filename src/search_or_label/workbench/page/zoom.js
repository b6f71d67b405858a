// One photo over the whole window: fitted at first, and pixel for pixel on request.

import { Outline } from "./boxes.js";
import { stepByKey, stepper } from "./clips.js";
import { regionOf } from "./crops.js";
import { byId, tool } from "./dom.js";
import { isAt, keyframesOf, pictureUrl } from "./pictures.js";

const dialog = byId("zoom");
const frame = byId("zoom-frame");
const picture = frame.querySelector("img");
const outline = new Outline(picture);
let shown = null;
let onKey = () => {};

export const isZoomed = () => dialog.open;

/**
 * `keys` gets the keys that the zoom has no use for, and `tools` join its buttons. It outlines the box
 * that `drawn` gives, or else the place of the `concept`. `onBox` gets any that is drawn now.
 */
export async function zoom(image, { keys = () => {}, tools = [], concept, drawn, onBox } = {}) {
  onKey = keys;
  if (!dialog.open) {
    byId("zoom-tools").replaceChildren(...tools, tool("Every pixel", "+", () => toggleFullSize()));
    picture.removeAttribute("src");
    dialog.showModal();
  }
  byId("zoom-name").textContent = image;
  byId("zoom-hint").hidden = !onBox;
  const subject = { image, concept, drawn, onBox };
  byId("zoom-keyframes").replaceChildren(stepper(image, { concept }, (time) => show({ ...subject, time })));
  await show(subject);
}

async function showOutline(wanted) {
  const { image, concept } = wanted;
  const drawn = wanted.drawn?.();
  wanted.outlined = drawn;
  outline.show(null);
  const [box, { best }] = await Promise.all([drawn ?? (concept && regionOf(image, concept)), keyframesOf(image, concept)]);
  wanted.time ??= best;
  if (shown === wanted && drawn === wanted.outlined && box && isAt(box, wanted.time)) outline.show(box, Boolean(drawn));
}

async function show(wanted) {
  shown = wanted;
  showOutline(wanted);
  frame.classList.remove("full");
  for (const size of ["small", "large"]) {
    const url = await pictureUrl(wanted.image, size, wanted);
    if (url && shown === wanted && !frame.classList.contains("full")) picture.src = url;
  }
}

export function showZoomState(state) {
  dialog.dataset.state = state ?? "";
  // An undo may have taken a box back.
  if (dialog.open && shown && shown.drawn?.() !== shown.outlined) showOutline(shown);
}

async function toggleFullSize(across = 0.5, down = 0.5) {
  const wanted = shown;
  if (!frame.classList.toggle("full")) return;
  const url = await pictureUrl(wanted.image, "original", wanted);
  if (!url || shown !== wanted) return;
  picture.src = url;
  await picture.decode();
  frame.scrollTo(
    across * frame.scrollWidth - frame.clientWidth / 2,
    down * frame.scrollHeight - frame.clientHeight / 2,
  );
}

frame.append(outline.element);
outline.listen({
  onClick: ({ x, y }) => toggleFullSize(x, y),
  onBox: (box) => shown.onBox?.({ ...box, time: shown.time }),
});
// The outline covers the picture, except at its full size.
picture.addEventListener("pointerup", (event) => event.button || toggleFullSize());

dialog.addEventListener("keydown", (event) => {
  const isPanning = frame.classList.contains("full") && event.key.startsWith("Arrow");
  const isOnButton = event.target.matches("button") && [" ", "Enter"].includes(event.key);
  if (isPanning || isOnButton || event.ctrlKey || event.metaKey) return;
  if (["+", "=", "-"].includes(event.key)) {
    toggleFullSize();
  } else if (["z", "Z", "Enter"].includes(event.key)) {
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) dialog.close();
  } else if (!stepByKey(event, dialog)) {
    onKey(event);
  }
});
