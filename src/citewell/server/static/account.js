// Signing in and out, in every tab at once, and the page about the user's own key.

import { once } from "./actions.js";
import { KEY, get, key, linkSecret, send } from "./api.js";
import { el } from "./report/report.js";
import { counted, reload, show } from "./shared.js";
import { typed } from "./typed.js";

const SIGNED_OUT = "citewell-signed-out";
const CHECK_MS = 30_000;
const server = document.body.dataset;

const hasSession = () => server.session === "true" && !key.get();
const signedIn = () => Boolean(key.get()) || hasSession();
export const mustSignIn = () => server.keys === "true" && !signedIn();

export function showNavigation() {
  for (const item of document.querySelectorAll(".top [data-signed-in]")) item.hidden = !signedIn();
}

export function signIn() {
  const find = show("sign-in", "Sign in");
  const form = find("form");
  showNavigation();
  find("[data-provider]")?.addEventListener("click", () => typed.set("destination", location.hash));
  form.onsubmit = (event) => {
    event.preventDefault();
    key.set(form.elements.key.value.replace(/[^!-~]/g, ""));
    reload();
  };
}

/** Forgets what the server has refused, and says so. */
export function refused() {
  const message = key.get() ? "That key is wrong or revoked. Enter another." : hasSession() ? "Your session has ended. Sign in again." : "This server now asks you to sign in.";
  Object.assign(server, { keys: true, session: false });
  key.set(null);
  signIn();
  return message;
}

async function signOut(everywhere) {
  try {
    if (server.session === "true") await send(`/sign-out?everywhere=${everywhere}`, { method: "POST", keyless: true });
  } catch (error) {
    if (error.status !== 401) throw error; // the session was over already
  }
  key.set(null);
  localStorage.setItem(SIGNED_OUT, Date.now());
  leave();
}

function leave() {
  typed.forgetAll();
  location.reload(); // which also drops the files that were chosen
}

export async function account(signal) {
  const { key: own } = await get("/me", { signal });
  if (!own) return location.replace("#/");
  const find = show("account", "Account");
  const { limits, today } = own;
  const dollars = (amount) => `$${amount.toFixed(amount < 1 ? 3 : 2)}`;
  const spent = (name, written = (count) => count.toLocaleString()) => `${written(today[name])}, ${limits[name] === null ? "no limit" : `of ${written(limits[name])}`}`;
  const facts = {
    Name: own.name,
    Id: own.id,
    "Cost today": spent("cost", dollars),
    "Tokens today": spent("tokens"),
    "Searches today": spent("searches"),
    "Runs at once": `up to ${limits.runs}`,
  };
  find("dl").append(...Object.entries(facts).flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
  Object.assign(find("[data-everywhere]"), { hidden: !hasSession(), onclick: once(() => signOut(true)) });
}

/** For History, from which the first key takes the earlier runs. */
export async function tellOfHiddenRuns(signal) {
  if (!signedIn()) return;
  const { key: own, hidden_runs: hidden } = await get("/me", { signal });
  if (!own || !hidden) return;
  const text = `Not shown: ${counted(hidden, "run")} from before this server had keys. Whoever runs it can give you all that has no key with `;
  document.querySelector("main h1").after(el("p", { className: "notice" }, text, el("code", {}, `citewell keys hand-over ${own.id}`), "."));
}

/** An open report makes no request of its own that would show a revocation. */
async function check() {
  if (document.hidden || linkSecret() || !signedIn()) return;
  try {
    await send("/me");
  } catch (error) {
    if (error.status === 401) throw error; // an outage is for the user's next action to report
  }
}

document.getElementById("sign-out").onclick = once(() => signOut(false));
addEventListener("storage", (event) => {
  if (linkSecret()) return;
  if (event.key === SIGNED_OUT) leave();
  else if (event.key === KEY || event.key === null) location.reload();
});
document.addEventListener("visibilitychange", check);
setInterval(check, CHECK_MS);

const destination = typed.get("destination");
typed.forget("destination");
if (destination && !location.hash) window.history.replaceState(null, "", destination);
