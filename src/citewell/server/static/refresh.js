// Starting a refresh. An upload cannot change by itself, so a new version of it is asked for first.

import { once } from "./actions.js";
import { get } from "./api.js";
import { chooseFiles } from "./files.js";
import { el } from "./report/report.js";

const NAMES_SHOWN = 8;

/** `sources` are the run's, if they are at hand. Gives false if it has only asked. */
export async function refresh(run, sources) {
  sources ??= (await get(`/research/${run}/state`)).sources;
  const names = sources.filter(({ url }) => url.startsWith("upload:")).map(({ url }) => decodeURIComponent(url.split("/").at(-1)));
  if (!names.length) return start(run, []);
  askForVersions(run, names);
  return false;
}

async function start(run, uploads) {
  location.hash = `#/run/${(await get(`/research/${run}/refresh`, { json: uploads.length ? { uploads } : {} })).thread_id}`;
}

function askForVersions(run, names) {
  const dialog = document.getElementById("versions").content.firstElementChild.cloneNode(true);
  const [form, status, refusal] = ["form", "[role=status]", ".refusal"].map((name) => dialog.querySelector(name));
  const more = names.length > NAMES_SHOWN ? [`and ${names.length - NAMES_SHOWN} more`] : [];
  dialog.querySelector(".chips").append(...[...names.slice(0, NAMES_SHOWN), ...more].map((name) => el("li", { dir: "auto" }, name)));
  dialog.querySelector("[data-by-name]").hidden = names.length < 2;

  const closed = new AbortController();
  const upload = chooseFiles(form, [], closed.signal);
  addEventListener("hashchange", () => closed.abort(), { signal: closed.signal });
  dialog.onclose = () => {
    closed.abort();
    dialog.remove();
  };
  dialog.querySelector("[data-cancel]").onclick = () => dialog.close();
  async function submit() {
    refusal.hidden = true;
    try {
      const uploads = await upload((name) => (status.textContent = `Reading ${name}`));
      if (!closed.signal.aborted) await start(run, uploads);
    } catch (error) {
      if (error.status === 401) throw error;
      Object.assign(refusal, { hidden: false, textContent: error.message }); // the page's own alert is behind the dialog
      return false;
    } finally {
      status.textContent = "";
    }
  }
  form.onsubmit = once(submit, { leaves: true });
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
