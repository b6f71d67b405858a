// Talking to the server. A request that gets lost is sent again.

import { byId } from "./dom.js";

const RETRY_MS = 1000;
const token = new URLSearchParams(location.search).get("token");

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function showTrouble(message) {
  byId("trouble").hidden = !message;
  byId("trouble").textContent = message;
}

export async function request(route, { query = {}, method = "GET", body, keepalive } = {}) {
  const options = { method, keepalive, headers: { Authorization: `Bearer ${token}` } };
  if (body) {
    options.headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(body);
  }
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  for (let attempt = 0; ; attempt += 1) {
    try {
      const reply = await fetch(`api/${route}?${new URLSearchParams(given)}`, options);
      const content = await reply.blob();
      if (attempt) showTrouble("");
      if (reply.ok) return content;
      throw new Refusal(await explanation(reply, content), reply.status);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      showTrouble("The server does not answer. Your marks are kept, and this page keeps trying.");
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

async function explanation(reply, content) {
  if (reply.status === 401) {
    return "The server has been restarted. Open the new link that it printed: your marks are kept.";
  }
  return content.type === "application/json" ? JSON.parse(await content.text()).detail : reply.statusText;
}

const asJson = async (route, options) => JSON.parse(await (await request(route, options)).text());

export const get = (route, query) => asJson(route, { query });
export const post = (route, body = {}) => asJson(route, { method: "POST", body });
export const patch = (route, body) => asJson(route, { method: "PATCH", body });
export const remove = (route, query) => asJson(route, { method: "DELETE", query });
