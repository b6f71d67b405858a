// Tagging: every keyword of one photo.

import { stepper } from "./clips.js";
import { counted, el, isTouchOnly, keepFocus, once, tool } from "./dom.js";
import { completions } from "./keywords.js";
import { PRESENT, UNSURE } from "./marks.js";
import { study } from "./store.js";
import { pictureUrl } from "./pictures.js";
import { showZoomState, zoom } from "./zoom.js";

export class TagView {
  submitLabel = "Next";
  #options = [];
  #chosen = -1;

  constructor({ task, urls, marks }) {
    Object.assign(this, { task, marks });
    const [image] = task.images;
    this.input = el("input", {
      id: "keyword",
      role: "combobox",
      placeholder: "Type a keyword",
      "aria-label": "Keyword",
      "aria-controls": "options",
      "aria-expanded": true,
      autocomplete: "off",
      autocapitalize: "none",
      spellcheck: false,
      maxlength: 100,
      oninput: () => this.#offer(),
    });
    this.chips = el("ul", { class: "chips", "aria-label": "Keywords of this photo" });
    this.caption = el("p", { class: "muted" });
    this.list = el("ul", { id: "options", role: "listbox", "aria-label": "Keywords to add" });
    const picture = urls[0]
      ? el("img", { src: urls[0], alt: image, onclick: () => this.#zoom(), onmousedown: keepFocus })
      : el("p", {}, "No picture");
    const showFrame = async (time) => picture.setAttribute("src", await pictureUrl(image, "large", { time }));
    const [, ...shots] = task.stacks[image] ?? [];
    const burst = shots.length > 0 && el("span", { class: "badge" }, `and ${shots.length} more of its burst`);
    this.element = el(
      "section",
      { class: "tag" },
      el("figure", {}, picture, el("figcaption", { class: "muted" }, image, burst, stepper(image, {}, showFrame))),
      el(
        "div",
        { class: "keywords" },
        el("h1", {}, "What does this photo show?"),
        this.input,
        this.chips,
        this.caption,
        this.list,
      ),
    );
    this.tools = [tool("Zoom", "Alt Z", () => this.#zoom())];
  }

  get status() {
    return counted(this.marks.items.length, "keyword");
  }

  open() {
    showZoomState(null);
    if (!isTouchOnly()) this.focus();
  }

  close() {}

  focus() {
    this.input.focus();
  }

  render() {
    this.chips.replaceChildren(...this.marks.items.map((name) => this.#chip(name)));
    this.#offer();
  }

  /** Deal with what is typed but not yet added. Returns whether there was any. */
  settleInput() {
    if (!this.#options[this.#chosen]) return false;
    this.#add(this.#options[this.#chosen]);
    return true;
  }

  onKey(event) {
    const isEmpty = this.input.value === "";
    const digit = event.altKey && /^Digit([1-7])$/.exec(event.code)?.[1];
    if (digit && this.#options[digit - 1]) this.#add(this.#options[digit - 1]);
    else if (event.altKey && event.code === "KeyZ") this.#zoom();
    else if (event.key === "Tab" && !event.shiftKey && this.#offered) this.#add(this.#offered);
    else if (event.key === "ArrowDown") this.#choose(this.#chosen + 1);
    else if (event.key === "ArrowUp") this.#choose(this.#chosen - 1);
    else if (event.key === "Escape") this.#clear();
    else if (event.key === "Backspace" && isEmpty && !event.repeat) this.#removeLast();
    else if (event.key === "," && !this.#mayContinueWith(",")) this.settleInput();
    else if (!(event.key === "Enter" && this.settleInput())) {
      if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) this.focus();
      return;
    }
    event.preventDefault();
  }

  get #typed() {
    return this.input.value.trim().replace(/\?$/, "").trim();
  }

  /** The known keyword that Tab completes the text to. */
  get #offered() {
    const isTyping = this.#typed && document.activeElement === this.input;
    return isTyping && this.#options.slice(this.#chosen).find(({ isNew }) => !isNew);
  }

  get #vocabulary() {
    return [...study.concepts, ...study.other_keywords.map((name) => ({ name }))];
  }

  #mayContinueWith(sign) {
    const start = (this.input.value + sign).toLowerCase();
    return this.#vocabulary.some(({ name }) => name.toLowerCase().startsWith(start));
  }

  #offer() {
    const { suggestions } = this.task;
    this.#options = this.#typed
      ? completions(this.#typed, this.#vocabulary, suggestions)
      : suggestions
          .filter((name) => !this.marks.stateOf(name))
          .map((name) => study.concepts.find((concept) => concept.name === name) ?? { name });
    this.caption.textContent = this.#typed ? "Enter adds what you typed, and Tab the first match" : this.#options.length ? "Suggestions" : "";
    this.list.replaceChildren(...this.#options.map((option, index) => this.#row(option, index)));
    this.list.hidden = !this.#options.length;
    this.input.ariaExpanded = !this.list.hidden;
    this.#choose(-1);
  }

  /** With nothing typed, no row need be chosen, and then Enter saves the photo. */
  #choose(index) {
    this.#chosen = Math.max(this.#typed ? 0 : -1, Math.min(index, this.#options.length - 1));
    for (const [n, row] of [...this.list.children].entries()) row.setAttribute("aria-selected", n === this.#chosen);
    this.input.setAttribute("aria-activedescendant", this.list.children[this.#chosen]?.id ?? "");
  }

  #row(option, index) {
    return el(
      "li",
      { id: `option-${index}`, role: "option", onclick: once(() => this.#add(option)), onmousedown: keepFocus },
      el("b", {}, option.name),
      el("span", { class: "muted" }, option.isNew ? "new keyword" : option.isNear ? "did you mean this?" : option.description),
      el("kbd", {}, `Alt ${index + 1}`),
    );
  }

  #chip(name) {
    const isUnsure = this.marks.stateOf(name) === UNSURE;
    const button = (label, sign, state) =>
      el(
        "button",
        {
          "aria-label": `${label}: ${name}`,
          title: label,
          onmousedown: keepFocus,
          onclick: (event) => {
            this.marks.change([[name, state]]);
            if (!event.pointerType) this.focus();
          },
        },
        sign,
      );
    return el(
      "li",
      { class: isUnsure ? "unsure" : "" },
      el("span", {}, name),
      isUnsure ? button("Sure", "✓", PRESENT) : button("Unsure", "?", UNSURE),
      button("Remove", "×", null),
    );
  }

  #add({ name }) {
    const state = this.input.value.trim().endsWith("?") ? UNSURE : PRESENT;
    this.input.value = "";
    this.marks.change([[name, state]]);
  }

  #clear() {
    this.input.value = "";
    this.#offer();
  }

  #removeLast() {
    if (this.marks.items.length) this.marks.change([[this.marks.items.at(-1), null]]);
  }

  #zoom() {
    zoom(this.task.images[0]);
  }
}
