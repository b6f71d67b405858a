// The workflow's runs, and the strip that shows how one is getting on or why it stopped.

import { get, post, Refusal } from "./api.js";
import { button, byId, count, el, prose } from "./dom.js";
import { study } from "./study.js";

const POLL_MS = { running: 700, idle: 3000 };
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

let drawn = "";

/** Keep the strip current, and call `onChange` whenever the study has changed behind the page. */
export async function watchRuns(onChange) {
  for (;;) {
    const run = document.hidden ? null : await look().catch(() => null);
    if (run && run.generation !== study.generation) await onChange();
    await pause(run?.running ? POLL_MS.running : POLL_MS.idle);
  }
}

/** Have a run take in any new photos or downloads. One that fails is a refusal with its cause. */
export async function catchUp(onWaiting) {
  const { pending, running } = await look();
  if (!pending.length) return;
  onWaiting();
  if (!running) await post("run");
  for (;;) {
    const run = await look();
    if (!run.pending.length) return;
    if (!run.running && run.failure) throw new Refusal(`The run stopped: ${run.failure}`);
    if (!run.running) return;
    await pause(POLL_MS.running);
  }
}

async function look() {
  const run = await get("run");
  if (drawn !== JSON.stringify(run)) draw(run);
  drawn = JSON.stringify(run);
  return run;
}

function draw({ running, line, share_done: share, failure, pending, warnings }) {
  const start = (label) => button(label, () => post("run").then(look));
  let parts = [];
  if (running) {
    const bar = el("progress", { max: 1, value: share || null, "aria-label": "The run" });
    const early = study.photos_to_come ? `You see the first ${count(study.photos)} photos. ` : "";
    parts = [el("span", {}, el("b", {}, "Running. "), early, line), bar];
  } else if (failure) {
    const kept = study.ready ? " What you see is from the last good run." : "";
    parts = [el("span", { role: "alert" }, el("b", {}, "The run stopped. "), prose(failure), kept), start("Try again")];
  } else if (pending.length) {
    parts = [el("span", {}, prose(pending.join(" "))), start("Run now")];
  }
  const items = warnings.map((warning) => el("li", {}, prose(warning)));
  if (items.length) parts.push(el("details", {}, el("summary", {}, `Warnings (${items.length})`), el("ul", {}, items)));
  const strip = byId("run");
  strip.className = failure && !running ? "failed" : "";
  strip.hidden = !parts.length;
  strip.replaceChildren(...parts);
}
