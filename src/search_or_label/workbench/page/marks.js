// The answer in the making: which photos or keywords are present or unsure, with its undo history.

export const PRESENT = "present";
export const UNSURE = "unsure";

export class Marks {
  #states;
  /** For a present photo, where somebody has said that the thing is. */
  #boxes;
  #steps;
  onChange = () => {};

  constructor(answer) {
    this.startFrom(answer);
  }

  startFrom({ present, unsure, drawn = [] }) {
    this.#boxes = new Map(drawn);
    this.#steps = { undo: [], redo: [] };
    this.#states = new Map([
      ...present.map((item) => [item, PRESENT]),
      ...unsure.map((item) => [item, UNSURE]),
    ]);
  }

  get items() {
    return [...this.#states.keys()];
  }

  get answer() {
    const having = (state) => this.items.filter((item) => this.stateOf(item) === state);
    return { present: having(PRESENT), unsure: having(UNSURE) };
  }

  /** `way` is "undo" or "redo". */
  can(way) {
    return this.#steps[way].length > 0;
  }

  stateOf(item) {
    return this.#states.get(item) ?? null;
  }

  boxOf(item) {
    return this.#boxes.get(item);
  }

  /** Apply [item, state] pairs as one step, or as more of the last step. Null is absent. A third entry is a box. */
  change(pairs, { sameStep = false } = {}) {
    if (!sameStep) this.#steps.undo.push([new Map(this.#states), new Map(this.#boxes)]);
    this.#steps.redo = [];
    for (const [item, state, box] of pairs) {
      if (box) this.#boxes.set(item, box);
      if (state !== PRESENT) this.#boxes.delete(item);
      if (state) this.#states.set(item, state);
      else this.#states.delete(item);
    }
    this.onChange();
  }

  toggle(item, state) {
    this.change([[item, this.stateOf(item) === state ? null : state]]);
  }

  reverse(way) {
    this.#steps[way === "undo" ? "redo" : "undo"].push([this.#states, this.#boxes]);
    [this.#states, this.#boxes] = this.#steps[way].pop();
    this.onChange();
  }
}
