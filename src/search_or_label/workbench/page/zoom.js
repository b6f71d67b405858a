// One photo over the whole window: fitted at first, and pixel for pixel on request.

import { stepByKey, stepper } from "./clips.js";
import { byId, tool } from "./dom.js";
import { pictureUrl } from "./pictures.js";

const dialog = byId("zoom");
const frame = byId("zoom-frame");
const picture = frame.querySelector("img");
let shown = null;
let onKey = () => {};

export const isZoomed = () => dialog.open;

/** `keys` gets the keys that the zoom has no use for, and `tools` join its buttons. */
export async function zoom(image, { keys = () => {}, tools = [], concept } = {}) {
  onKey = keys;
  if (!dialog.open) {
    byId("zoom-tools").replaceChildren(...tools, tool("Every pixel", "+", () => toggleFullSize()));
    picture.removeAttribute("src");
    dialog.showModal();
  }
  byId("zoom-name").textContent = image;
  byId("zoom-keyframes").replaceChildren(stepper(image, { concept }, (time) => show({ image, time })));
  await show({ image, concept });
}

async function show(wanted) {
  shown = wanted;
  frame.classList.remove("full");
  for (const size of ["small", "large"]) {
    const url = await pictureUrl(wanted.image, size, wanted);
    if (url && shown === wanted && !frame.classList.contains("full")) picture.src = url;
  }
}

export function showZoomState(state) {
  dialog.dataset.state = state ?? "";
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

picture.addEventListener("click", (event) => {
  toggleFullSize(event.offsetX / picture.clientWidth, event.offsetY / picture.clientHeight);
});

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
