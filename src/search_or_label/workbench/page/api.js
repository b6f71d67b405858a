// Talking to the server. Every request is safe to repeat, so one that gets lost is sent again.

import { byId } from "./dom.js";

const RETRY_MS = 1000;
const token = new URLSearchParams(location.search).get("token");

export class Refusal extends Error {}

export function showTrouble(message) {
  byId("trouble").hidden = !message;
  byId("trouble").textContent = message;
}

export async function request(route, query = {}, body = undefined) {
  const options = { headers: { Authorization: `Bearer ${token}` } };
  if (body) {
    options.headers["Content-Type"] = "application/json";
    Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  }
  for (let attempt = 0; ; attempt += 1) {
    try {
      const reply = await fetch(`/api/${route}?${new URLSearchParams(query)}`, options);
      const content = await reply.blob();
      if (attempt) showTrouble("");
      if (reply.ok) return content;
      const isExplained = content.type === "application/json";
      throw new Refusal(isExplained ? JSON.parse(await content.text()).detail : reply.statusText);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      showTrouble("The server does not answer. Your marks are kept, and this page keeps trying.");
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

export const get = async (route, query) => JSON.parse(await (await request(route, query)).text());

export const post = (route, body = {}) => request(route, {}, body);
