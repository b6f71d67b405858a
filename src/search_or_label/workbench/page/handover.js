// Handing the tags over: the audit that backs a promise, and the export with its downloads.

import { get, post, remove, request } from "./api.js";
import { button, byId, el, prose } from "./dom.js";
import { openForm } from "./forms.js";
import { allSent } from "./outbox.js";
import { goTo } from "./places.js";
import { catchUp } from "./runs.js";
import { refresh, study } from "./store.js";

const USUAL = { precision: 0.9, confidence: 0.95, each_concept: false };

const toPercent = (share) => Number((100 * share).toFixed(6));
const toShare = (percent) => Number((percent / 100).toFixed(8));

const asFields = (promise) => ({
  precision: toPercent(promise.precision),
  confidence: toPercent(promise.confidence),
  each_concept: promise.each_concept,
});

const asPromise = (fields) => ({
  precision: toShare(fields.precision),
  confidence: toShare(fields.confidence),
  each_concept: "each_concept" in fields,
});

const lastPromise = async () => study.promise ?? (await get("quality")).overview?.promise;

export async function audit() {
  const status = byId("audit-status");
  status.textContent = "";
  openForm("audit", asFields((await lastPromise()) ?? USUAL), async (fields) => {
    await withRun(status, () => post("audit", asPromise(fields)));
    await refresh();
    goTo("label");
  });
}

export async function endAudit() {
  await remove("audit");
  await refresh();
  goTo("home");
}

export async function exportTags() {
  const [status, promise] = [byId("export-status"), (await get("quality")).overview?.proved];
  const aim = byId("export").querySelector("select[name=aim]");
  status.replaceChildren();
  aim.onchange = () => {
    byId("export-precision").hidden = aim.value === "f1";
    byId("export-promise").hidden = aim.value !== "promise";
  };
  openForm("export", { aim: promise ? "promise" : "f1", ...asFields(promise ?? USUAL) }, async (fields) => {
    const order = { f1: {}, precision: { precision: toShare(fields.precision) }, promise: asPromise(fields) }[fields.aim];
    const { content, advice, proof, files, warnings } = await withRun(status, () =>
      post("export", { format: fields.format, ...order }),
    );
    status.replaceChildren(
      el("p", {}, `Wrote ${content} to the study’s exports folder. ${proof}`),
      el("div", { class: "row" }, files.map((name) => button(`Download ${name}`, () => download(name)))),
      el("p", { class: "muted advice", hidden: advice ? null : "" }, prose(advice)),
      el("ul", { class: "muted" }, warnings.map((warning) => el("li", {}, prose(warning)))),
    );
    await download(files[0]);
    return true;
  });
  aim.onchange();
}

/** Answers count at once. Only new photos and downloads have to wait for a run. */
async function withRun(status, action) {
  try {
    status.textContent = "Saving your changes…";
    await allSent();
    await catchUp(() => {
      status.textContent = "Waiting for a run to take in what is new…";
    });
    status.textContent = "Working…";
    return await action();
  } finally {
    status.textContent = "";
  }
}

async function download(name) {
  const content = await request("download", { query: { name } });
  const link = el("a", { href: URL.createObjectURL(content), download: name.includes(".") ? name : `${name}.zip` });
  link.click();
}
