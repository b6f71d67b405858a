// Outlining a part of a photo, and letting a person draw one. A box is in shares of the picture.

const SVG = "http://www.w3.org/2000/svg";
/** A press that moves fewer pixels than this is a click. */
const SHORTEST_DRAG = 8;
const SMALLEST_SIDE = 0.004;
const KEY_STEP = 0.02;
const FIRST_BOX = { x: 0.4, y: 0.4, w: 0.2, h: 0.2 };

const rounded = (share) => Math.round(share * 1e4) / 1e4;
const within = (value, low, high) => Math.min(Math.max(value, low), high);

/** The id under which search and `examples` take a part of a photo. */
export function partOf(image, box) {
  if (!box) return image;
  const percents = [box.x, box.y, box.w, box.h].map((share) => (100 * share).toFixed(2));
  return `${image}#${typeof box.time === "number" ? `t=${box.time}&` : ""}xywh=percent:${percents}`;
}

/** The reverse: `{image, box}`. */
export function splitPart(id) {
  const [, image, time, percents] = id.match(/^(.*)#(?:t=([\d.]+)&)?xywh=percent:([\d.,]+)$/s) ?? [];
  if (!percents) return { image: id };
  const [x, y, w, h] = percents.split(",").map((percent) => rounded(percent / 100));
  return { image, box: { x, y, w, h, time: time && Number(time) } };
}

/** Of the boxes that go with an answer, those that a person drew around a find: [image, box] pairs. */
export function drawnAmong(boxes, { present }, crops) {
  const isCrop = (image, box) => ["x", "y", "w", "h"].every((side) => box[side] === crops[image]?.[side]);
  return Object.entries(boxes ?? {}).filter(([image, box]) => present.includes(image) && !isCrop(image, box));
}

/** Its `element` must cover the same area as the picture, whose `object-fit` is `contain`. */
export class Outline {
  #box = null;
  #rectangles = ["halo", "line"].map((name) => {
    const rectangle = document.createElementNS(SVG, "rect");
    rectangle.classList.add(name);
    return rectangle;
  });

  constructor(picture) {
    this.picture = picture;
    this.element = document.createElementNS(SVG, "svg");
    this.element.classList.add("outline");
    this.element.ariaHidden = true;
    this.element.append(...this.#rectangles);
    picture.addEventListener("load", () => this.#draw());
    this.#draw();
  }

  /** Null shows none. A person's `own` box has another look than the model's. */
  show(box, own = false) {
    this.#box = box && box.w * box.h < 1 ? box : null;
    this.element.classList.toggle("own", own);
    this.#draw();
  }

  /** Call `onBox` with each box that is dragged out, and `onClick` with the place of a mere click. */
  listen({ onBox, onClick }) {
    let drag = null;
    const cancel = () => {
      if (drag) this.show(...drag.before);
      drag = null;
    };
    this.element.classList.add("drawable");
    this.element.addEventListener("pointerdown", (event) => {
      // A second finger makes it a pinch.
      if (!event.isPrimary || event.button || !this.picture.naturalWidth) return cancel();
      this.element.setPointerCapture(event.pointerId);
      drag = { start: event, box: null, before: [this.#box, this.element.classList.contains("own")] };
    });
    this.element.addEventListener("pointermove", (event) => {
      if (!drag) return;
      const { start } = drag;
      if (!drag.box && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < SHORTEST_DRAG) return;
      const [from, to] = [start, event].map((own) => this.#placeOf(own));
      const [x, y] = [Math.min(from.x, to.x), Math.min(from.y, to.y)];
      drag.box = { x, y, w: rounded(Math.abs(to.x - from.x)), h: rounded(Math.abs(to.y - from.y)) };
      this.show(drag.box, true);
    });
    this.element.addEventListener("pointerup", (event) => {
      if (!drag) return;
      const { box } = drag;
      cancel();
      if (!box) onClick(this.#placeOf(event));
      else if (Math.min(box.w, box.h) >= SMALLEST_SIDE) onBox(box);
    });
    this.element.addEventListener("pointercancel", cancel);
  }

  /** The box after an arrow key, which moves it or with Shift resizes it. Null for any other key. */
  nudged(event) {
    const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
    if (across === undefined) return null;
    let { x, y, w, h } = this.#box ?? FIRST_BOX;
    if (event.shiftKey) [w, h] = [within(w + across * KEY_STEP, KEY_STEP, 1 - x), within(h + down * KEY_STEP, KEY_STEP, 1 - y)];
    else [x, y] = [within(x + across * KEY_STEP, 0, 1 - w), within(y + down * KEY_STEP, 0, 1 - h)];
    return { x: rounded(x), y: rounded(y), w: rounded(w), h: rounded(h) };
  }

  #placeOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.element.getScreenCTM().inverse());
    const { naturalWidth, naturalHeight } = this.picture;
    return { x: rounded(within(x / naturalWidth, 0, 1)), y: rounded(within(y / naturalHeight, 0, 1)) };
  }

  #draw() {
    const { naturalWidth: width, naturalHeight: height } = this.picture;
    const { x = 0, y = 0, w = 0, h = 0 } = this.#box ?? {};
    this.element.setAttribute("viewBox", `0 0 ${width || 1} ${height || 1}`);
    const sides = { x: x * width, y: y * height, width: w * width, height: h * height };
    for (const rectangle of this.#rectangles) {
      for (const [name, value] of Object.entries(sides)) rectangle.setAttribute(name, value);
    }
  }
}
