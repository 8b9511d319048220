// What more than one view needs.

import { get, send } from "./api.js";
import { CAPS } from "./labels.js";

export const STATUS = {
  queued: "Waiting for a worker",
  running: "Working",
  paused: "Waiting for you",
  done: "Done",
  partial: "Partly done",
  no_evidence: "No evidence",
  failed: "Failed",
  cancelled: "Cancelled",
};

/** Put a template on the page. Gives a function that finds an element in it. */
export function show(name, title) {
  const main = document.querySelector("main");
  main.replaceChildren(document.getElementById(name).content.cloneNode(true));
  document.title = `${title} · citewell`;
  main.querySelector("h1")?.focus();
  return (selector) => main.querySelector(selector);
}

export const reload = () => dispatchEvent(new Event("hashchange"));

/** The caps that a form's data gives. */
export const caps = (form) => Object.fromEntries(Object.keys(CAPS).map((name) => [name, Number(form.get(name)) || undefined]));

export const modelOptions = (models) => models.map((name) => new Option(name === "none" ? "None (quotations only)" : name, name));

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function spent(usage) {
  const tokens = usage.input_tokens + usage.output_tokens;
  const cost = usage.cost_usd === null ? "cost unknown" : `$${usage.cost_usd.toFixed(4)}`;
  const web = usage.searches || usage.pages ? [`${usage.searches} searches`, `${usage.pages} pages`] : [];
  return [...web, ...(tokens ? [`${tokens.toLocaleString()} tokens`, cost] : ["No model tokens used"])].join(" · ");
}

export { deleteRun as remove } from "./deleting.js";

/** Saves a file of a run, under the name that the server gives it. */
export async function download(run, path) {
  const reply = await send(`/research/${run}/${path}`);
  const disposition = reply.headers.get("Content-Disposition") ?? "";
  const encoded = disposition.match(/filename\*=utf-8''([^;]+)/i)?.[1];
  const name = encoded ? decodeURIComponent(encoded) : disposition.match(/filename="([^"]+)"/)?.[1];
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: name ?? `citewell-${run}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
