// Browsing and reviewing: one concept over a grid of photos.

import { clipBadge } from "./clips.js";
import { counted, el, keepFocus, notify, tool } from "./dom.js";
import { fitGrid, onStroke } from "./grid.js";
import { PRESENT, UNSURE } from "./marks.js";
import { send } from "./outbox.js";
import { person } from "./person.js";
import { examplesOf, pictureUrl } from "./pictures.js";
import { openStack } from "./stack.js";
import { study } from "./store.js";
import { isZoomed, showZoomState, zoom } from "./zoom.js";

const CHECKED = { [PRESENT]: "true", [UNSURE]: "mixed" };

/** The share of a photo that must have been on the screen. */
const SEEN = 0.8;

const BADGES = { review: "Review", probe: "Random sample", check: "Random sample of a batch", audit: "Audit", count: "Count" };

export class BrowseView {
  #cursor = 0;
  /** The photo that was last clicked or reached by key. The bar's tools act on it. */
  #chosen = 0;
  #columns = 1;
  #showsWhole = false;
  /** By photo: the part that is shown in its place. */
  #crops;
  /** The photos that have a crop, but were seen whole in the zoom. An answer about those is about all of them. */
  #seenWhole;
  /** By photo: it, and the other shots of its burst, for which its mark counts too. */
  #stacks;
  /** Whether each of the shots that have got an answer of their own here shows the concept. */
  #singles = new Map();

  constructor({ task, urls, marks, isNewConcept, onSeen }) {
    Object.assign(this, { task, marks });
    this.#crops = new Map(Object.entries(task.crops));
    this.#stacks = new Map(Object.entries(task.stacks));
    this.#seenWhole = new Set(task.draft ? task.images.filter((image) => !Object.hasOwn(task.boxes, image)) : []);
    this.tiles = task.images.map((image, index) => this.#tile(image, index, urls[index]));
    this.grid = el(
      "div",
      { class: "grid", role: "group", "aria-label": `Photos that show ${task.concept}` },
      this.tiles,
    );
    this.area = el("div", { class: "grid-area" }, this.grid);
    this.element = el("section", { class: "browse" }, heading(task, isNewConcept), this.area);
    const onChosen = (action) => () => {
      this.#moveTo(this.#chosen);
      action();
    };
    this.tools = [
      tool("Invert", "I", () => this.#invert()),
      tool("Unsure", "U", onChosen(() => this.#toggle(UNSURE))),
      tool("Zoom", "Z", onChosen(() => this.#zoom())),
    ];
    if (this.#stacks.size) this.tools.push(tool("Open stack", "S", onChosen(() => this.#openStack())));
    if (this.#crops.size) {
      this.wholeSwitch = tool("Whole photos", "W", () => this.#toggleWhole());
      this.wholeSwitch.ariaPressed = false;
      this.tools.push(this.wholeSwitch);
    }
    this.unseen = new Set(this.tiles);
    const noteSeen = (entries) => {
      for (const entry of entries) if (entry.intersectionRatio >= SEEN) this.unseen.delete(entry.target);
      onSeen();
    };
    this.watcher = new IntersectionObserver(noteSeen, { threshold: SEEN });
    onStroke(this.grid, (tile) => this.#beginStroke(tile));
    this.resizer = new ResizeObserver(() => this.#fit());
  }

  get status() {
    const { present, unsure } = this.marks.answer;
    const marked = `${present.length} of ${this.tiles.length} marked`;
    return unsure.length ? `${marked}, ${unsure.length} unsure` : marked;
  }

  /** For each answer that is about a part of its photo, that part. */
  get boxes() {
    const crops = [...this.#crops].filter(([image]) => !(this.#showsWhole || this.#seenWhole.has(image)));
    const drawn = this.marks.items.map((image) => [image, this.marks.boxOf(image)]).filter(([, box]) => box);
    return Object.fromEntries([...crops, ...drawn]);
  }

  get submitLabel() {
    if (this.unseen.size && this.area.classList.contains("scrolls")) return `See ${this.unseen.size} more`;
    if (this.task.purpose === "review") return "Confirm";
    return this.marks.items.length ? "Next" : "None of these";
  }

  open() {
    this.#fit();
    this.resizer.observe(this.area);
    for (const tile of this.tiles) this.watcher.observe(tile);
    this.focus();
  }

  /** Scroll to the photos that have not been on the screen yet. Returns whether there are any. */
  revealMore() {
    const first = this.tiles.find((tile) => this.unseen.has(tile));
    first?.scrollIntoView({ block: "start" });
    return Boolean(first);
  }

  close() {
    this.watcher.disconnect();
    this.resizer.disconnect();
  }

  focus() {
    this.#moveTo(this.#cursor);
  }

  render() {
    this.task.images.forEach((image, index) => {
      this.tiles[index].setAttribute("aria-checked", CHECKED[this.marks.stateOf(image)] ?? "false");
      if (this.#stacks.has(image)) this.#renderStack(image, this.tiles[index]);
    });
    showZoomState(this.marks.stateOf(this.#image));
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -this.#columns,
      ArrowDown: this.#columns,
      Home: -this.#cursor,
      End: this.tiles.length - 1 - this.#cursor,
    }[event.key];
    const action = {
      " ": () => this.#toggle(PRESENT),
      u: () => this.#toggle(UNSURE),
      i: () => this.#invert(),
      z: () => this.#zoom(),
      s: () => isZoomed() || this.#openStack(),
      w: () => this.#crops.size && this.#toggleWhole(),
    }[event.key.toLowerCase()];
    if (step === undefined && !action) return;
    event.preventDefault();
    this.grid.classList.add("keyboard");
    if (step !== undefined) this.#step(step, event.shiftKey);
    else if (!event.repeat) action();
  }

  get #image() {
    return this.task.images[this.#cursor];
  }

  #tile(image, index, url) {
    const at = (action) => (event) => {
      event.preventDefault();
      this.#moveTo(index);
      action();
    };
    const corner = (name, label, action) =>
      // A checkbox may hold no controls, and the bar has the same ones for keys and screen readers.
      el("span", {
        class: `corner ${name}`,
        title: label,
        "aria-hidden": true,
        onclick: at(action),
        onmousedown: keepFocus,
      });
    const note = new Map(Object.entries(this.task.notes)).get(image);
    return el(
      "div",
      {
        class: "tile",
        role: "checkbox",
        "aria-checked": false,
        "aria-label": image,
        tabindex: -1,
        oncontextmenu: (event) => {
          // A finger that rests before a drag is no right click.
          if (event.pointerType === "touch") event.preventDefault();
          else at(() => this.#toggle(UNSURE))(event);
        },
        // Keys act on the photo under the mouse, but only a mouse that moves takes the cursor.
        onpointermove: (event) => {
          if (!event.movementX && !event.movementY) return;
          this.grid.classList.remove("keyboard");
          this.#point(index, { preventScroll: true });
        },
      },
      url ? el("img", { src: url, alt: "", draggable: false }) : el("p", {}, "No picture of ", image),
      note && el("span", { class: "note" }, note),
      clipBadge(image),
      this.#stacks.has(image) && corner("shot-count", "Open the stack", () => this.#openStack()),
      corner("doubt", "Unsure", () => this.#toggle(UNSURE)),
      corner("enlarge", "Zoom", () => this.#zoom()),
    );
  }

  #renderStack(image, tile) {
    const stack = this.#stacks.get(image);
    const isMarked = this.marks.stateOf(image) === PRESENT;
    const marked = stack.filter((shot) => this.#singles.get(shot) ?? isMarked).length;
    const count = marked > 0 && marked < stack.length ? `${marked} of ${stack.length}` : stack.length;
    tile.querySelector(".shot-count").textContent = count;
    tile.ariaDescription = `${count} photos in a stack. S opens it.`;
  }

  /** The first shot's mark is the tile's. One that differs from it gets a correction of its own. */
  async #openStack() {
    const [first, ...others] = this.#stacks.get(this.#image) ?? [];
    if (!first) return;
    const { concept } = this.task;
    const wasMarked = this.marks.stateOf(first) === PRESENT;
    const before = new Set([first, ...others].filter((shot) => this.#singles.get(shot) ?? wasMarked));
    const marked = await openStack([first, ...others], concept, before);
    this.#seenWhole.add(first);
    if (marked.has(first) !== wasMarked) this.marks.toggle(first, PRESENT);
    const singles = others.filter((shot) => marked.has(shot) !== (this.#singles.get(shot) ?? marked.has(first)));
    if (!singles.length) return;
    for (const shot of singles) this.#singles.set(shot, marked.has(shot));
    this.render();
    const [present, absent] = [true, false].map((state) => singles.filter((shot) => marked.has(shot) === state));
    const what = `${counted(singles.length, "photo")} of a stack, for ${concept}`;
    await send(what, "labels", { body: { annotator: person.name, concept, present, absent } }).catch((refusal) => {
      for (const shot of singles) this.#singles.delete(shot);
      this.render();
      notify(`Not saved: ${what}. ${refusal.message}`);
    });
  }

  #fit() {
    const fit = fitGrid(this.tiles.length, this.area.clientWidth - 8, this.area.clientHeight - 8);
    this.#columns = fit.columns;
    this.grid.style.gridTemplateColumns = `repeat(${fit.columns}, ${Math.floor(fit.width)}px)`;
    this.grid.style.gridAutoRows = `${Math.floor(fit.height)}px`;
    this.area.classList.toggle("scrolls", fit.scrolls);
  }

  #moveTo(index, options) {
    this.tiles[this.#chosen].classList.remove("chosen");
    this.#chosen = index;
    this.tiles[index].classList.add("chosen");
    this.#point(index, options);
  }

  #point(index, options) {
    this.tiles[this.#cursor].tabIndex = -1;
    this.#cursor = index;
    this.tiles[index].tabIndex = 0;
    this.tiles[index].focus(options);
  }

  #step(step, marking) {
    const [from, to] = [this.#cursor, this.#cursor + step];
    if (!this.tiles[to]) return;
    this.#moveTo(to);
    if (marking) {
      const passed = this.task.images.slice(Math.min(from, to), Math.max(from, to) + 1);
      this.marks.change(passed.map((image) => [image, PRESENT]));
    }
    if (isZoomed()) this.#zoom();
  }

  #beginStroke(first) {
    this.#moveTo(this.tiles.indexOf(first), { preventScroll: true });
    this.#toggle(PRESENT);
    const state = this.marks.stateOf(this.#image);
    return {
      cross: (tile) => {
        const image = this.task.images[this.tiles.indexOf(tile)];
        if (this.marks.stateOf(image) === state) return;
        this.marks.change([[image, state]], { sameStep: true });
      },
      cancel: () => this.marks.reverse("undo"),
    };
  }

  #toggle(state) {
    this.marks.toggle(this.#image, state);
  }

  #invert() {
    const sure = this.task.images.filter((image) => this.marks.stateOf(image) !== UNSURE);
    this.marks.change(sure.map((image) => [image, this.marks.stateOf(image) ? null : PRESENT]));
  }

  async #toggleWhole() {
    this.#showsWhole = this.wholeSwitch.ariaPressed = !this.#showsWhole;
    this.element.querySelector(".close-ups").textContent = this.#showsWhole ? "Whole photos" : "Close-ups";
    const show = async ([image, crop]) => {
      const showsWhole = this.#showsWhole;
      const url = await pictureUrl(image, "small", { time: crop.time, crop: showsWhole ? null : crop });
      const picture = this.tiles[this.task.images.indexOf(image)].querySelector("img");
      if (url && picture && showsWhole === this.#showsWhole) picture.src = url;
    };
    await Promise.all([...this.#crops].map(show));
  }

  async #zoom() {
    const image = this.#image;
    const loading = zoom(image, {
      concept: this.task.concept,
      drawn: () => this.marks.boxOf(image),
      onBox: (box) => this.marks.change([[image, PRESENT, box]]),
      keys: (event) => this.onKey(event),
      tools: [
        tool("Previous", "←", () => this.#step(-1)),
        tool("Next", "→", () => this.#step(1)),
        tool("Mark", "Space", () => this.#toggle(PRESENT)),
        tool("Unsure", "U", () => this.#toggle(UNSURE)),
      ],
    });
    showZoomState(this.marks.stateOf(image));
    await loading;
    if (isZoomed() && image === this.#image) this.#seenWhole.add(image);
  }
}

function heading(task, isNewConcept) {
  const description = study.concepts.find(({ name }) => name === task.concept)?.description;
  const examples = el("div", { class: "examples" });
  examplesOf(task.concept).catch(() => []).then((found) => {
    if (!found.length) return;
    const isFromWeb = found.every(({ source }) => source === "web");
    examples.append(
      el("span", {}, isFromWeb ? "From the web" : "Examples"),
      ...found.map(({ source, uri }) =>
        el("img", { src: uri, alt: source === "web" ? "A web image" : "A labelled photo" }),
      ),
    );
  });
  const badge = BADGES[task.purpose];
  return el(
    "header",
    { class: isNewConcept ? "new-concept" : "" },
    el(
      "div",
      {},
      el(
        "p",
        { class: "muted" },
        task.purpose === "review" ? "Correct the marks for" : "Mark every photo that shows",
        badge && el("span", { class: "badge" }, badge),
        Object.keys(task.crops).length > 0 && el("span", { class: "badge close-ups" }, "Close-ups"),
        task.version > 0 && el("span", { class: "badge" }, "Saved before"),
      ),
      el("h1", {}, task.concept),
      description && el("p", { class: "description" }, description),
    ),
    examples,
  );
}
