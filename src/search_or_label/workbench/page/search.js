// Searching by text or by example. With neither, it shows every photo. Any search can become a concept.

import { get, Refusal } from "./api.js";
import { partOf, splitPart } from "./boxes.js";
import { wholeSwitch } from "./crops.js";
import { button, byId, counted, el, isTouchOnly, prose } from "./dom.js";
import { newConcept } from "./editing.js";
import { Gallery } from "./gallery.js";
import { opener } from "./photo.js";
import { pictureOfPart } from "./pictures.js";
import { goTo } from "./places.js";
import { study } from "./store.js";

const MOST_FOUND = 600;

/** The photos picked as examples. They stay from one search to the next. */
const picked = new Set();

export function searchView({ text, like }) {
  if (!study.ready) return null;
  const input = el("input", {
    type: "search",
    value: text,
    maxlength: 500,
    "aria-label": "Search the photos",
    placeholder: study.reads_text ? "red bus at night" : "Open a photo to find similar ones",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    goTo("search", input.value.trim() ? { text: input.value.trim() } : {});
  };
  const caption = el("p", { class: "muted caption", role: "status" });
  const make = button("", () => {
    const examples = [...new Set([...(like ? [like] : []), ...picked])];
    newConcept({ name: text ?? "", examples, onAdded: () => picked.clear() });
  });
  // The button is always there, as the grid would move if it came with the first pick.
  const showPicked = () => {
    make.textContent = picked.size ? `Make a concept of ${counted(picked.size, "photo")}` : "Make this a concept";
    make.disabled = !(picked.size || text || like);
  };
  showPicked();

  let [found, searched] = [null, 0];
  const load = async (offset, limit) => {
    if (!text && !like) {
      const { images, total } = await get("photos", { offset, limit });
      return { items: images.map((image) => ({ image })), total };
    }
    found ??= await get("search", { text, like, limit: MOST_FOUND, boxes: true });
    const items = found.images.map((image, n) => ({ image, time: found.times?.[n], box: found.boxes?.[n], crop: found.crops?.[n] }));
    return { items: items.slice(offset, offset + limit), total: items.length };
  };
  const gallery = new Gallery({ scroller: byId("view"), load, tile: (item) => tile(item, showPicked) });

  async function open() {
    [found, searched] = [null, study.photos];
    caption.textContent = "Searching…";
    try {
      const total = counted(await gallery.refresh(), "photo");
      const what = like ? [pictureOfPart(like), `The ${total} most like ${splitPart(like).box ? "this part of " : ""}${splitPart(like).image}.`] : [text ? `The best ${total}.` : `All ${total}.`];
      caption.replaceChildren(...what, " + picks a photo as an example of a new concept.");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      caption.replaceChildren(el("span", { class: "problem" }, prose(error.message)));
    }
  }

  const element = el(
    "section",
    {},
    el("h1", { class: "unseen" }, "Search"),
    el("form", { class: "search", role: "search", onsubmit }, input, el("button", { class: "primary" }, "Search"), wholeSwitch(), make),
    caption,
    gallery.element,
  );
  const update = async () => searched !== study.photos && open();
  const focus = !(isTouchOnly() && (text || like)) && input;
  return { element, focus, open, update, close: () => gallery.close() };
}

function tile({ image, time, box, crop }, onPicked) {
  const example = partOf(image, crop && { ...box, time });
  const pick = button(
    "+",
    () => {
      if (!picked.delete(example)) picked.add(example);
      pick.setAttribute("aria-pressed", picked.has(example));
      onPicked();
    },
    { class: "present", title: "Use as an example", "aria-label": "Use as an example", "aria-pressed": picked.has(example) },
  );
  return el("div", { class: "photo" }, opener(image, { time, box, crop }), el("span", { class: "corrector" }, pick));
}
