// One person's way from task to task.

import { mayReverse, reverse, showMarks } from "./activity.js";
import { connection, get, pause, post } from "./api.js";
import { drawnAmong } from "./boxes.js";
import { BrowseView } from "./browse.js";
import { Clock } from "./clock.js";
import { announce, byId, notify } from "./dom.js";
import { endingView } from "./ending.js";
import { Marks } from "./marks.js";
import { allSent, send, sendDraft } from "./outbox.js";
import { person } from "./person.js";
import { picturesOf } from "./pictures.js";
import { showProgress } from "./progress.js";
import { study } from "./store.js";
import { TagView } from "./tag.js";

const POLL_MS = 3000;
const WAIT_MS = 30;
/** Next, sooner than this on a page that is untouched, is a slip that would deny it unseen. */
const SHORTEST_LOOK_MS = 900;
const STALE = 409;

const WARNINGS = {
  name_elsewhere: (name) =>
    `Another browser is labelling as ${name} too, and gets the same pages. If that is somebody else, choose another name.`,
  handed_on: () =>
    "You were away, so this page was handed to someone else. Your marks count if you save them.",
};

export class Session {
  view = null;
  progress = null;
  isBusy = false;
  #focus = null;
  #task = null;
  #marks = null;
  #shownAt = 0;
  #reversing = Promise.resolve();
  #warnedOf = new Set();

  constructor(actions) {
    this.actions = actions;
    this.clock = new Clock(study.idle_seconds, (isIdle) => {
      byId("paused").hidden = !isIdle;
    });
    setInterval(() => this.#poll().catch(() => {}), POLL_MS);
    addEventListener("draft", ({ detail }) => this.#takeUp(detail));
    addEventListener("pagehide", () => this.view?.settleInput?.());
  }

  /** Work on the goal, on one `concept`, or `review` one. */
  turnTo(focus) {
    this.view?.settleInput?.();
    this.#focus = focus;
    return this.#step();
  }

  leave() {
    this.view?.settleInput?.();
    this.clock.stop();
    this.view?.close();
    [this.#focus, this.#task, this.view, this.#marks] = [null, null, null, null];
    byId("stage").replaceChildren();
    showMarks(null);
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
    if (!this.#marks.can("undo") && performance.now() - this.#shownAt < SHORTEST_LOOK_MS) return;
    if (this.view.revealMore?.()) return;
    const [{ id, concept, images }, body] = [this.#task, this.#answer];
    const saving = send(concept ? `A page of ${concept}` : `The keywords of ${images[0]}`, `task/${id}`, { body });
    return this.#step(async () => {
      try {
        await saving;
      } catch (error) {
        if (error.status !== STALE) throw error;
        notify(`${error.message} Here it is, as it stands.`);
        return this.#fetchTaskOf(id);
      }
    });
  }

  /** Undo or redo a mark or, when there is none, an action. A page that is no longer saved comes back. */
  reverse(way) {
    if (this.isBusy && connection.obstacle) return;
    // Presses come faster than pages do, and each must count.
    const inTurn = () => this.#reverse(way);
    this.#reversing = this.#reversing.then(inTurn, inTurn);
    return this.#reversing;
  }

  async refreshProgress() {
    const task = this.#task?.id;
    this.progress = await get("progress", { annotator: person.name, task, browser: person.browser });
    showProgress(this.progress, this.#focus?.concept);
    this.#render();
    for (const [kind, words] of Object.entries(WARNINGS)) {
      const occasion = `${kind} ${kind === "handed_on" ? task : person.name}`;
      if (!this.progress[kind] || this.#warnedOf.has(occasion)) continue;
      this.#warnedOf.add(occasion);
      notify(words(person.name));
    }
  }

  async #reverse(way) {
    while (this.isBusy) await pause(WAIT_MS);
    if (!this.#focus) return;
    if (this.#marks?.can(way)) return this.#marks.reverse(way);
    if (!(await mayReverse(way))) return;
    await this.#step(async () => {
      const action = await reverse(way);
      if (way === "undo" && action?.task) return this.#fetchTaskOf(action.task);
    });
  }

  /** The marks, and what they started from: only the difference is this person's new word. */
  get #answer() {
    const { present, unsure, version } = this.#task;
    const { boxes } = this.view;
    return { ...this.#marks.answer, shown: { present, unsure }, boxes, version, seconds: this.clock.seconds };
  }

  /** Do something, then show the task that it gives, or the current one. One step runs at a time. */
  async #step(action = () => {}) {
    if (this.isBusy) return;
    const focus = this.#focus;
    this.#setBusy(true);
    const seconds = this.clock.stop();
    try {
      const [given] = await Promise.all([action(), allSent()]);
      if (focus === this.#focus) {
        const task = given ?? (await this.#fetchTask());
        const urls = await picturesOf(task);
        if (focus === this.#focus) this.#show(task, urls);
      }
    } catch (error) {
      if (!connection.obstacle) notify(error.message);
      this.clock.start(seconds);
    } finally {
      this.#setBusy(false);
    }
    // The person has turned to something else in the meantime.
    if (focus !== this.#focus) return this.#focus && this.#step();
    await this.refreshProgress();
  }

  #fetchTask(query = {}) {
    return get("task", { annotator: person.name, ...this.#focus, ...query });
  }

  /** Resolves to nothing if its concept or its photos are gone. */
  #fetchTaskOf(id) {
    return get(`task/${id}`).catch(() => null);
  }

  #show(task, urls) {
    const isNewConcept = task.concept !== this.#task?.concept;
    this.view?.close();
    [this.#task, this.view, this.#marks] = [task, null, null];
    if (task.mode === "done") {
      byId("stage").replaceChildren(endingView(task, this.actions));
      announce("focuslost");
    } else {
      const draft = task.draft ?? firstDraft(task, urls);
      const marks = new Marks({ ...draft, drawn: drawnAmong(task.boxes, draft, task.crops) });
      const View = task.mode === "tag" ? TagView : BrowseView;
      this.#marks = marks;
      this.view = new View({ task, urls, marks, isNewConcept, onSeen: () => this.#render() });
      marks.onChange = () => {
        sendDraft(task.id, this.#answer);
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

  /** Another tab has marked this page. Saving it here would otherwise drop those marks. */
  #takeUp({ draftOf, body }) {
    if (draftOf !== this.#task?.id || body.version !== this.#task.version) return;
    this.#marks.startFrom({ ...body, drawn: drawnAmong(body.boxes, body, this.#task.crops) });
    this.view.render();
    this.#render();
  }

  #render() {
    byId("status").textContent = this.view?.status ?? "";
    byId("submit").firstElementChild.textContent = this.view?.submitLabel ?? "Next";
    byId("submit").disabled = !this.view;
    showMarks(this.#marks);
  }

  #setBusy(isBusy) {
    this.isBusy = isBusy;
    byId("stage").setAttribute("aria-busy", isBusy);
  }

  /** Asking for progress also tells the server that the person is still there. */
  async #poll() {
    const isWaiting = this.#task?.reason === "others_at_work";
    const isThere = this.clock.silence < this.clock.idleMs || isWaiting;
    if (!this.#focus || this.isBusy || document.hidden || !isThere || connection.obstacle) return;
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
