// Talking to the server. Streams are read with fetch, because EventSource cannot send a key.

import { labelled } from "./labels.js";

const RETRY_MS = 1500;

export const KEY = "citewell-key";

export const key = {
  get: () => localStorage.getItem(KEY),
  set: (value) => (value ? localStorage.setItem(KEY, value) : localStorage.removeItem(KEY)),
};

/** Of the shared link that this tab shows, if any. It is kept nowhere but in the address. */
export const linkSecret = () => location.hash.match(/^#\/shared\/[^/]+\/([\w-]+)/)?.[1];

/** A `keyless` request is made in the name of the session alone. */
export async function send(path, { json, keyless, ...options } = {}) {
  // Without this header, which no other site can send, the server ignores the session's cookie.
  const headers = { "X-Citewell-App": "1", ...options.headers };
  const secret = keyless ? null : (linkSecret() ?? key.get());
  if (secret) headers.Authorization = `Bearer ${secret}`;
  const byLink = Boolean(linkSecret());
  if (json) {
    headers["Content-Type"] = "application/json";
    Object.assign(options, { method: "POST", body: JSON.stringify(json) });
  }
  const reply = await fetch(`/api${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Check that it is running.");
  });
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({ detail: `The server answered ${reply.status}.` }));
  throw Object.assign(new Error(labelled(detail)), { status: reply.status, byLink });
}

export const get = async (path, options) => (await send(path, options)).json();

/** A run's events from the first, as [name, data], until it has ended or is paused. Also "online" and "offline". */
export async function* events(run, signal) {
  let last = { id: "0" };
  for (;;) {
    try {
      const reply = await send(`/research/${run}/events`, { signal, headers: { "Last-Event-ID": last.id } });
      yield ["online"];
      const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
      const before = last;
      let held = "";
      for (let piece; !(piece = await reader.read()).done; ) {
        const frames = (held + piece.value).split("\n\n");
        held = frames.pop();
        for (const frame of frames.filter((text) => !text.startsWith(":"))) {
          last = Object.fromEntries(frame.split("\n").map((line) => line.split(/: (.*)/s, 2)));
          yield [last.event, JSON.parse(last.data)];
        }
      }
      // A stream closes at each pause, also at one that is over. Then there is more to read.
      if (["done", "error", "interrupt"].includes(last.event)) {
        // So does a partial result that was continued since.
        if (last === before || (last.event === "done" && JSON.parse(last.data).status !== "partial")) return;
        continue;
      }
    } catch (error) {
      if (signal.aborted || [401, 403, 404].includes(error.status)) throw error;
      yield ["offline", error];
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
