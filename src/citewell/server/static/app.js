// Picks the view for the address, signs in, and shows whatever goes wrong.

import { clearError, showError } from "./actions.js";
import { get, key } from "./api.js";
import { ask } from "./ask.js";
import { history } from "./history.js";
import { progress } from "./progress.js";
import { read } from "./read.js";
import { reload, show } from "./shared.js";
import { typed } from "./typed.js";

const signOut = document.getElementById("sign-out");
let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, view, run] = location.hash.split("/").map(encodeURIComponent);
  clearError();
  signOut.hidden = !key.get();
  if (document.body.dataset.keys === "true" && !key.get()) return signIn();
  if (view === "history") return history(signal);
  if (view !== "run") return ask(view === "follow" ? run : null, signal);
  const state = await get(`/research/${run}/view`, { signal });
  await (["queued", "running", "paused"].includes(state.status) ? progress : read)(state, signal);
}

function signIn() {
  const form = show("sign-in", "Sign in")("form");
  form.onsubmit = (event) => {
    event.preventDefault();
    key.set(form.elements.key.value.replace(/[^!-~]/g, ""));
    reload();
  };
}

addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  event.preventDefault();
  if (error.name === "AbortError") return;
  if (error.status === 401) {
    key.set(null);
    signIn();
  }
  showError(error.status === 401 ? "That key is wrong or revoked. Enter another." : error.message);
});
signOut.onclick = () => {
  key.set(null);
  typed.forgetAll();
  location.reload(); // which also drops the files that were chosen
};
addEventListener("hashchange", route);
route();
