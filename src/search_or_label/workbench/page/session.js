// One person's way from task to task.

import { get, post, showTrouble } from "./api.js";
import { BrowseView } from "./browse.js";
import { Clock } from "./clock.js";
import { byId, notify } from "./dom.js";
import { draftOf, dropDraft, keepDraft, sendDraft } from "./drafts.js";
import { endingView } from "./ending.js";
import { Marks } from "./marks.js";
import { picturesOf } from "./pictures.js";
import { showProgress } from "./progress.js";
import { browserId, refreshStudy, study } from "./study.js";
import { TagView } from "./tag.js";

const POLL_MS = 3000;
/** Next, sooner than this on a page that is untouched, is a slip that would deny it unseen. */
const SHORTEST_LOOK_MS = 900;
const STALE = 409;

const WARNINGS = {
  name_elsewhere: (name) =>
    `Another browser is labelling as ${name} too, and gets the same pages. If that is somebody else, choose another name.`,
  handed_on: () =>
    "You were away, so this page was handed to someone else. Your marks are kept, and count if you save them.",
};

export class Session {
  view = null;
  progress = null;
  isBusy = false;
  #focus = null;
  #task = null;
  #marks = null;
  #shownAt = 0;
  #warnedOf = new Set();

  constructor(actions) {
    this.actions = actions;
    this.clock = new Clock(study.idle_seconds, (isIdle) => {
      byId("paused").hidden = !isIdle;
    });
    setInterval(() => this.#poll(), POLL_MS);
  }

  /** Work on the goal, on one `concept`, or `review` one. */
  turnTo(annotator, focus) {
    this.annotator = annotator;
    this.#focus = focus;
    return this.#step();
  }

  leave() {
    this.clock.stop();
    this.view?.close();
    [this.#focus, this.#task, this.view, this.#marks] = [null, null, null, null];
    byId("stage").replaceChildren();
    return sendDraft();
  }

  carryOn() {
    return this.#step(async () => void (await post("carry-on")));
  }

  reviewAgain() {
    return this.#step(() => this.#fetchTask({ again: true }));
  }

  submit() {
    if (!this.view || this.isBusy) return;
    this.view.settleInput?.();
    if (!this.#marks.canUndo && performance.now() - this.#shownAt < SHORTEST_LOOK_MS) return;
    if (this.view.revealMore?.()) return;
    const [task, answer] = [this.#task, { ...this.#marks.answer, seconds: this.clock.seconds }];
    return this.#step(async () => {
      try {
        await post(`task/${task.id}`, { ...answer, version: task.version });
        notify("");
      } catch (error) {
        if (error.status !== STALE) throw error;
        notify(`${error.message} Undo shows it.`);
      }
      dropDraft(task);
      if (task.mode === "tag" && this.view.hasNewKeywords) await refreshStudy();
    });
  }

  /** Undo the last mark or, when there is none, go back a page. Its answer stands until replaced. */
  undo() {
    if (this.isBusy) return;
    if (this.#marks?.canUndo) return this.#marks.undo();
    const before = this.#task?.version ? this.#task.id : null;
    if (this.progress?.can_undo) {
      return this.#step(() => get("task/previous", { annotator: this.annotator, before }));
    }
  }

  async refreshProgress() {
    const task = this.#task?.id;
    this.progress = await get("progress", { annotator: this.annotator, task, browser: browserId });
    if (this.progress.generation !== study.generation) await refreshStudy();
    showProgress(this.progress, this.#focus?.concept);
    this.#render();
    for (const [kind, words] of Object.entries(WARNINGS)) {
      const occasion = `${kind} ${kind === "handed_on" ? task : this.annotator}`;
      if (!this.progress[kind] || this.#warnedOf.has(occasion)) continue;
      this.#warnedOf.add(occasion);
      notify(words(this.annotator));
    }
  }

  /** Do something, then show the task that it gives, or the current one. One step runs at a time. */
  async #step(action = () => {}) {
    if (this.isBusy) return;
    const focus = this.#focus;
    this.#setBusy(true);
    const seconds = this.clock.stop();
    try {
      await sendDraft();
      const task = (await action()) ?? (await this.#fetchTask());
      const urls = await picturesOf(task);
      if (focus === this.#focus) this.#show(task, urls);
      showTrouble("");
    } catch (error) {
      showTrouble(error.message);
      this.clock.start(seconds);
    } finally {
      this.#setBusy(false);
    }
    // The person has turned to something else in the meantime.
    if (focus !== this.#focus) return this.#focus && this.#step();
    await this.refreshProgress();
  }

  #fetchTask(query = {}) {
    return get("task", { annotator: this.annotator, ...this.#focus, ...query });
  }

  #show(task, urls) {
    const isNewConcept = task.concept !== this.#task?.concept;
    this.view?.close();
    [this.#task, this.view, this.#marks] = [task, null, null];
    if (task.mode === "done") {
      byId("stage").replaceChildren(endingView(task, this.actions));
    } else {
      const draft = draftOf(task) ?? firstDraft(task, urls);
      const marks = new Marks(draft);
      const View = task.mode === "tag" ? TagView : BrowseView;
      this.#marks = marks;
      this.view = new View({ task, urls, marks, isNewConcept, onSeen: () => this.#render() });
      marks.onChange = () => {
        keepDraft(task, { ...marks.answer, seconds: this.clock.seconds });
        this.view.render();
        this.#render();
      };
      byId("stage").replaceChildren(this.view.element);
      this.view.open();
      this.clock.start(draft.seconds);
      this.#shownAt = performance.now();
      // Only a head start for the pictures: whatever goes wrong will show when it is their turn.
      if (!this.#focus.concept) this.#fetchTask({ after: task.id }).then(picturesOf, () => {});
    }
    byId("stage").dataset.task = task.id ?? "";
    byId("tools").replaceChildren(...(this.view?.tools ?? []));
    this.#render();
    this.view?.render();
  }

  #render() {
    byId("status").textContent = this.view?.status ?? "";
    byId("submit").firstElementChild.textContent = this.view?.submitLabel ?? "Next";
    byId("submit").disabled = !this.view;
    byId("undo").disabled = !this.#marks?.canUndo && !this.progress?.can_undo;
  }

  #setBusy(isBusy) {
    this.isBusy = isBusy;
    byId("stage").setAttribute("aria-busy", isBusy);
  }

  /** Asking for progress also tells the server that the person is still there. */
  async #poll() {
    const isWaiting = this.#task?.reason === "others_at_work";
    const isThere = this.clock.silence < this.clock.idleMs || isWaiting;
    if (!this.#focus || this.isBusy || document.hidden || !isThere || !byId("trouble").hidden) return;
    await this.refreshProgress();
    if (isWaiting && (await this.#fetchTask()).reason !== "others_at_work") this.#step();
  }
}

/** What nobody can see must not be saved as absent. */
function firstDraft(task, urls) {
  const unseen = task.images.filter((_, index) => !urls[index]);
  const everything = study.concepts.map(({ name }) => name);
  const doubtful = task.mode === "tag" && unseen.length ? everything : unseen;
  const unsure = [...task.unsure, ...doubtful.filter((item) => !task.present.includes(item))];
  return { present: task.present, unsure, seconds: 0 };
}
