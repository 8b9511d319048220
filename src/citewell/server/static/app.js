// Picks the view for the address, signs in, and shows whatever goes wrong.

import { account, mustSignIn, refused, showNavigation, signIn, tellOfHiddenRuns } from "./account.js";
import { clearError, showError } from "./actions.js";
import { get, linkSecret } from "./api.js";
import { ask } from "./ask.js";
import { documents } from "./documents.js";
import { history } from "./history.js";
import { progress } from "./progress.js";
import { read } from "./read.js";
import { cannotRead, readShared } from "./reader.js";
import { sharedWithMe } from "./sharing.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, view, run] = location.hash.split("/").map(encodeURIComponent);
  clearError();
  showNavigation();
  if (mustSignIn() && !linkSecret()) return signIn();
  if (view === "account") return account(signal);
  if (view === "shared") return run ? readShared(run, signal) : sharedWithMe(signal);
  if (view === "documents") return documents(signal);
  if (view === "history") return Promise.all([history(signal), tellOfHiddenRuns(signal)]);
  if (view !== "run") return ask(view === "follow" ? run : null, signal);
  const state = await get(`/research/${run}/view`, { signal }).catch((error) => {
    if (error.status !== 404 || document.body.dataset.keys !== "true") throw error;
  });
  if (!state) return readShared(run, signal); // its owner may have passed on their own address
  await (["queued", "running", "paused"].includes(state.status) ? progress : read)(state, signal);
}

addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  event.preventDefault();
  if (error.name === "AbortError") return;
  if (error.status !== 401) return showError(error.message);
  leaving.abort();
  if (error.byLink) cannotRead(error.message);
  else showError(refused());
});
addEventListener("hashchange", route);
route();
