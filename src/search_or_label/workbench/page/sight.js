// Fetching what an element shows only once somebody can see it.

/** What is only scrolled past asks for nothing. */
const DWELL_MS = 120;

export class Lookout {
  #actions = new WeakMap();
  #inSight = new Set();
  #observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) this.#noticed(target);
      else this.#inSight.delete(target);
    }
  });

  /** Call `action` whenever `element` comes into sight. */
  watch(element, action) {
    this.#actions.set(element, action);
    this.#observer.observe(element);
  }

  /** Call the actions of all that are in sight now. */
  again() {
    return Promise.all([...this.#inSight].map((element) => this.#actions.get(element)()));
  }

  close() {
    this.#observer.disconnect();
    this.#inSight.clear();
  }

  #noticed(element) {
    this.#inSight.add(element);
    setTimeout(() => this.#inSight.has(element) && this.#actions.get(element)(), DWELL_MS);
  }
}
