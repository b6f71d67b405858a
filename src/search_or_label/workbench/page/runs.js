// The workflow's runs, and the strip that shows how one is getting on or why it stopped.

import { pause, post, Refusal } from "./api.js";
import { button, byId, count, el, prose, refill } from "./dom.js";
import { refresh, run, study } from "./store.js";

export const startRun = () => post("run").then(refresh);

/** Have a run take in any new photos or downloads. One that fails is a refusal with its cause. */
export async function catchUp(onWaiting) {
  await refresh();
  if (!run.pending.length) return;
  onWaiting();
  if (!run.running) await startRun();
  while (run.pending.length && run.running) await pause();
  if (run.pending.length && run.failure) throw new Refusal(`The run stopped: ${run.failure}`);
}

function state({ running, line, share_done: share, failure, pending }) {
  if (running) {
    const bar = el("progress", { max: 1, value: share || null, "aria-label": "The run" });
    const early = study.photos_to_come ? `You see the first ${count(study.photos)} photos. ` : "";
    return [el("span", {}, el("b", {}, "Running. "), early, line), bar];
  }
  if (failure) {
    const kept = study.ready ? " What you see is from the last good run." : "";
    const cause = el("span", { role: "alert" }, el("b", {}, "The run stopped. "), prose(failure), kept);
    return [cause, button("Try again", startRun)];
  }
  const due = study.ready ? pending.join(" ") : "The photos have not been read yet.";
  return due ? [el("span", {}, prose(due)), button("Run now", startRun)] : [];
}

addEventListener("run", () => {
  const [parts, warnings] = [state(run), byId("run-warnings")];
  refill(byId("run-state"), ...parts);
  warnings.hidden = !run.warnings.length;
  warnings.firstElementChild.textContent = `Warnings (${run.warnings.length})`;
  refill(warnings.lastElementChild, ...run.warnings.map((warning) => el("li", {}, prose(warning))));
  byId("run").className = run.failure && !run.running ? "failed" : "";
  byId("run").hidden = !parts.length && warnings.hidden;
});
