// One person's way from task to task.

import { get, post, showTrouble } from "./api.js";
import { BrowseView } from "./browse.js";
import { Clock } from "./clock.js";
import { byId } from "./dom.js";
import { endingView } from "./ending.js";
import { Marks } from "./marks.js";
import { picturesOf } from "./pictures.js";
import { showProgress } from "./progress.js";
import { TagView } from "./tag.js";

const POLL_MS = 3000;
const MOST_UNDONE = 50;
/** A second press of Enter sooner than this is a slip, and would deny a page that nobody saw. */
const SHORTEST_LOOK_MS = 250;

export class Session {
  view = null;
  progress = null;
  #task = null;
  #marks = null;
  #review = null;
  #submitted = [];
  #isBusy = false;
  #shownAt = 0;

  constructor(study, annotator, actions) {
    Object.assign(this, { study, annotator, actions });
    this.clock = new Clock(study.idle_seconds, (isIdle) => (byId("paused").hidden = !isIdle));
    addEventListener("pagehide", () => this.#keepDraft());
    setInterval(() => this.#poll(), POLL_MS);
  }

  /** Work on the goal, or with a concept's name, review that concept. */
  turnTo(review, annotator = this.annotator) {
    return this.#step(() => {
      if (annotator !== this.annotator) this.#submitted = [];
      this.annotator = annotator;
      this.#review = review;
    });
  }

  carryOn() {
    return this.#step(() => post("carry-on"));
  }

  submit() {
    if (!this.view || performance.now() - this.#shownAt < SHORTEST_LOOK_MS) return;
    this.view.settleInput?.();
    return this.#step(async () => {
      const [task, answer] = [this.#task, this.#marks.answer];
      await post(`task/${task.id}`, { ...answer, seconds: this.clock.seconds });
      this.#submitted.push({ id: task.id, review: this.#review, answer });
      this.#submitted = this.#submitted.slice(-MOST_UNDONE);
      sessionStorage.removeItem(task.id);
      this.#marks = null;
    });
  }

  /** Undo the last mark or, when there is none, take back the last saved task. */
  undo() {
    if (this.#isBusy) return;
    if (this.#marks?.canUndo) return this.#marks.undo();
    if (!this.#submitted.length) return;
    return this.#step(async () => {
      const { id, review, answer } = this.#submitted.at(-1);
      await post(`task/${id}/undo`);
      this.#submitted.pop();
      sessionStorage.setItem(id, JSON.stringify({ ...answer, seconds: 0 }));
      this.#review = review;
    });
  }

  async refreshProgress() {
    this.progress = await get("progress", { annotator: this.annotator });
    showProgress(this.progress, this.study);
  }

  /** Do something, then show the task that the server has for us. One step runs at a time. */
  async #step(action) {
    if (this.#isBusy) return;
    this.#setBusy(true);
    this.#keepDraft();
    const seconds = this.clock.stop();
    try {
      await action();
      await this.#show(await this.#fetchTask());
      showTrouble("");
    } catch (error) {
      showTrouble(error.message);
      this.clock.start(seconds);
    } finally {
      this.#setBusy(false);
    }
    this.refreshProgress();
  }

  #fetchTask(query = {}) {
    if (this.#review) query.review = this.#review;
    return get("task", { annotator: this.annotator, ...query });
  }

  async #show(task) {
    const urls = await picturesOf(task);
    const isNewConcept = task.concept !== this.#task?.concept;
    this.view?.close();
    [this.#task, this.view, this.#marks] = [task, null, null];
    if (task.mode === "done") {
      byId("stage").replaceChildren(endingView(task.reason, this.actions));
    } else {
      const draft = JSON.parse(sessionStorage.getItem(task.id)) ?? this.#firstDraft(task, urls);
      const marks = (this.#marks = new Marks(draft));
      const View = task.mode === "tag" ? TagView : BrowseView;
      this.view = new View({ task, urls, marks, study: this.study, isNewConcept });
      marks.onChange = () => this.#render();
      byId("stage").replaceChildren(this.view.element);
      this.view.open();
      this.clock.start(draft.seconds);
      this.#shownAt = performance.now();
      // Only a head start for the pictures: whatever goes wrong will show when it is their turn.
      this.#fetchTask({ after: task.id }).then(picturesOf, () => {});
    }
    byId("stage").dataset.task = task.id ?? "";
    byId("tools").replaceChildren(...(this.view?.tools ?? []));
    byId("go-label").setAttribute("aria-current", !this.#review);
    byId("go-review").setAttribute("aria-current", Boolean(this.#review));
    this.#render();
  }

  /** What nobody can see must not be saved as absent. */
  #firstDraft(task, urls) {
    const unseen = task.images.filter((_, index) => !urls[index]);
    const everything = this.study.concepts.map(({ name }) => name);
    const doubtful = task.mode === "tag" && unseen.length ? everything : unseen;
    const unsure = [...task.unsure, ...doubtful.filter((item) => !task.present.includes(item))];
    return { present: task.present, unsure, seconds: 0 };
  }

  #keepDraft() {
    if (!this.#marks) return;
    const draft = { ...this.#marks.answer, seconds: this.clock.seconds };
    sessionStorage.setItem(this.#task.id, JSON.stringify(draft));
  }

  #render() {
    this.view?.render();
    byId("status").textContent = this.view?.status ?? "";
    byId("submit").firstElementChild.textContent = this.view?.submitLabel ?? "Next";
    byId("submit").disabled = !this.view;
    byId("undo").disabled = !this.#marks?.canUndo && !this.#submitted.length;
  }

  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    byId("stage").setAttribute("aria-busy", isBusy);
  }

  get isBusy() {
    return this.#isBusy;
  }

  /** Asking for progress also tells the server that the person is still there. */
  async #poll() {
    const isWaiting = this.#task?.reason === "others_at_work";
    const isThere = this.clock.silence < this.clock.idleMs || isWaiting;
    if (this.#isBusy || document.hidden || !isThere || !byId("trouble").hidden) return;
    await this.refreshProgress();
    if (isWaiting && (await this.#fetchTask()).reason !== "others_at_work") this.#step(() => {});
  }
}
