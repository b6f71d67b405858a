// Handing the tags over: the audit that backs a promise, and the export with its downloads.

import { get, parsed, pause, post, Refusal, remove, request } from "./api.js";
import { button, byId, counted, el, prose } from "./dom.js";
import { openForm } from "./forms.js";
import { allSent } from "./outbox.js";
import { goTo } from "./places.js";
import { catchUp } from "./runs.js";
import { refresh, study } from "./store.js";

const USUAL = { precision: 0.9, confidence: 0.95, each_concept: false };
const TYPING_MS = 400;

const toPercent = (share) => (share ? Number((100 * share).toFixed(6)) : "");
const toShare = (percent) => (percent ? Number((percent / 100).toFixed(8)) : undefined);

const asFields = (promise) => ({
  precision: toPercent(promise.precision),
  recall: toPercent(promise.recall),
  confidence: toPercent(promise.confidence),
  each_concept: promise.each_concept,
});

function asPromise(fields) {
  if (!fields.precision && !fields.recall) throw new Refusal("Say how many tags are right, or how many photos are found, or both.", 422);
  return {
    precision: toShare(fields.precision),
    recall: toShare(fields.recall),
    confidence: toShare(fields.confidence),
    each_concept: "each_concept" in fields,
  };
}

const lastPromise = async () => study.promise ?? (await get("quality")).overview?.promise;

export async function audit() {
  const status = byId("audit-status");
  status.textContent = "";
  openForm("audit", asFields((await lastPromise()) ?? USUAL), async (fields) => {
    await withRun(status, () => post("audit", asPromise(fields)));
    await refresh();
    goTo("label");
  });
  const form = byId("audit").querySelector("form.fields");
  form.oninput = () => foretell(form);
  foretell(form);
}

/** Say what the audit in the form should take, once its numbers have stood still for a moment. */
async function foretell(form) {
  const [outlook, typed] = [byId("audit-outlook"), () => JSON.stringify([...new FormData(form)])];
  const asked = typed();
  outlook.textContent = "Working out how long that takes…";
  await pause(TYPING_MS);
  if (asked !== typed()) return;
  let text = "";
  try {
    if (form.checkValidity()) text = (await get("audit", asPromise(Object.fromEntries(new FormData(form))))).outlook;
  } catch (error) {
    text = error.message;
  }
  if (asked === typed()) outlook.replaceChildren(...prose(text));
}

export async function endAudit() {
  await remove("audit");
  await refresh();
  goTo("home");
}

/** Of all photos, or of the `count` that are selected as `photos`. */
export async function exportTags({ photos, count } = {}) {
  const [dialog, status] = [byId("export"), byId("export-status")];
  const promise = photos ? null : (await get("quality")).overview?.proved;
  const aim = dialog.querySelector("select[name=aim]");
  byId("export-title").textContent = photos ? `Export ${counted(count, "photo")}` : "Export";
  // A promise is about all tags, and a model is about none of these photos.
  for (const option of dialog.querySelectorAll("option[value=promise], option[value=model]")) {
    option.hidden = option.disabled = Boolean(photos);
  }
  status.replaceChildren();
  aim.onchange = () => {
    byId("export-precision").hidden = aim.value === "f1";
    byId("export-promise").hidden = aim.value !== "promise";
    const precision = byId("export-precision").querySelector("input");
    precision.required = aim.value === "precision";
    precision.placeholder = precision.required ? "" : "No promise";
  };
  const values = { format: photos ? "folder" : "csv", aim: promise ? "promise" : "f1", ...asFields(promise ?? USUAL) };
  openForm("export", values, async (fields) => {
    const order = fields.aim === "promise" ? asPromise(fields) : { precision: toShare(fields.aim === "precision" && fields.precision) };
    const exported = await withRun(status, () => post("export", { format: fields.format, photos, ...order }));
    const { content, advice, proof, files, warnings } = exported;
    const done = fields.format === "folder" ? `The download has ${content}.` : `Wrote ${content} to the study’s exports folder.`;
    const again = (name) => download(name, exported).catch((error) => status.replaceChildren(...prose(error.message)));
    status.replaceChildren(
      el("p", {}, `${done} ${proof}`),
      el("div", { class: "row" }, files.map((name) => button(`Download ${savedAs(name)}`, () => again(name)))),
      el("p", { class: "muted advice", hidden: advice ? null : "" }, prose(advice)),
      el("ul", { class: "muted" }, warnings.map((warning) => el("li", {}, prose(warning)))),
    );
    await download(files[0], exported);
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

const savedAs = (name) => (name.includes(".") ? name : `${name}.zip`);

/** The browser fetches it, and not this script, so that it goes straight to the disk. */
async function download(name, exported) {
  const query = { name, export: exported.export };
  const { ticket } = await parsed(await request("download/ticket", { method: "POST", query }));
  el("a", { href: `api/download?${new URLSearchParams({ ...query, ticket })}`, download: savedAs(name) }).click();
}
