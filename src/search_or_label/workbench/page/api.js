// Talking to the server, and knowing what stands in the way.

import { announce } from "./dom.js";

const RETRY_MS = 1000;
const token = new URLSearchParams(location.search).get("token");

const SILENCE = "The server does not answer.";
/** Statuses with which the server refuses this page, whatever it asks. */
const LOCKED_OUT = {
  401: "The server has been restarted. Open the new link that it printed.",
  421: "Another study is served at this address now.",
};

/** `study` is the id that every request is meant for, and `obstacle` why the last did not get through. */
export const connection = { study: null, obstacle: "" };

/** A request has failed. Its `status` is 0 if no reply came. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the fault is the request's own, so that sending it again cannot help. */
  get isFinal() {
    return this.status >= 400 && this.status < 500 && ![401, 408, 421, 429].includes(this.status);
  }
}

export const pause = (ms = RETRY_MS) => new Promise((resume) => setTimeout(resume, ms));

/** Send a request once. The server acts once on all that have the same `key`. */
export async function attempt(route, { query = {}, method = "GET", body, key } = {}) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  if (connection.study) headers.Study = connection.study;
  if (key) headers["Idempotency-Key"] = key;
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one]));
  let [reply, content] = [];
  try {
    reply = await fetch(`api/${route}?${new URLSearchParams(pairs)}`, { method, headers, body: JSON.stringify(body) });
    content = await reply.blob();
  } catch {
    throw new Refusal(noteObstacle(SILENCE), 0);
  }
  const isOurs = reply.ok || content.type === "application/json";
  // A proxy answers in the place of a server that is down.
  if (!isOurs && reply.status > 501) throw new Refusal(noteObstacle(SILENCE), 0);
  const obstacle = noteObstacle(LOCKED_OUT[reply.status] ?? "");
  if (reply.ok) return content;
  throw new Refusal(obstacle || (isOurs ? (await parsed(content)).detail : reply.statusText), reply.status);
}

function noteObstacle(obstacle) {
  if (obstacle !== connection.obstacle) {
    connection.obstacle = obstacle;
    announce("sending");
  }
  return obstacle;
}

/** Ask until the server answers. Whatever a person would not want to lose goes by the outbox instead. */
export async function request(route, options) {
  for (;;) {
    try {
      return await attempt(route, options);
    } catch (error) {
      if (error.status !== 0) throw error;
      await pause();
    }
  }
}

export const parsed = async (content) => JSON.parse(await content.text());

export const get = (route, query) => request(route, { query }).then(parsed);
export const post = (route, body = {}) => request(route, { method: "POST", body }).then(parsed);
export const remove = (route) => request(route, { method: "DELETE" }).then(parsed);
