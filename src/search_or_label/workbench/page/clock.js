// Timing a task. A stretch with no sign of life is left out whole, if it is longer than the limit.

const SIGNS_OF_LIFE = ["keydown", "pointerdown", "pointermove", "wheel"];

export class Clock {
  #seconds = 0;
  #lastSign = performance.now();
  #counting = false;
  #running = false;
  #idleTimer;

  constructor(idleSeconds, onIdle) {
    this.idleMs = idleSeconds * 1000;
    this.onIdle = onIdle;
    for (const type of SIGNS_OF_LIFE) {
      addEventListener(type, () => this.#tick(), { capture: true, passive: true });
    }
    // Opening or closing a panel, or leaving the tab, changes whether time counts.
    document.addEventListener("visibilitychange", () => this.#tick());
    new MutationObserver(() => this.#tick()).observe(document.body, {
      subtree: true,
      attributeFilter: ["open"],
    });
  }

  /** Milliseconds since the person last did anything. */
  get silence() {
    return performance.now() - this.#lastSign;
  }

  get seconds() {
    this.#tick();
    return this.#seconds;
  }

  start(seconds = 0) {
    this.#running = true;
    this.#tick();
    this.#seconds = seconds;
  }

  stop() {
    this.#running = false;
    return this.seconds;
  }

  #tick() {
    if (this.#counting && this.silence <= this.idleMs) this.#seconds += this.silence / 1000;
    this.#lastSign = performance.now();
    const isAway = document.hidden || document.querySelector("dialog[open]:not(#zoom)");
    this.#counting = this.#running && !isAway;
    this.onIdle(false);
    clearTimeout(this.#idleTimer);
    if (this.#counting) this.#idleTimer = setTimeout(() => this.onIdle(true), this.idleMs);
  }
}
