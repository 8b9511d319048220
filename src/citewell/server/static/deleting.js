// Asking before something is deleted, and saying truly what goes and what stays.

import { get, send } from "./api.js";
import { el } from "./report/report.js";

const NAMES_SHOWN = 6;

function listed(files) {
  const names = files.map(({ name }) => name);
  return names.slice(0, NAMES_SHOWN).join(", ") + (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "");
}

/** Gives null if the user backs out, or else whether the `choice` was ticked. */
function asked(title, lines, choice, ticked) {
  const dialog = document.getElementById("deleting").content.firstElementChild.cloneNode(true);
  const box = dialog.querySelector("[name=uploads]");
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("[data-told]").append(...lines.filter(Boolean).map((line) => el("p", {}, line)));
  box.checked = Boolean(choice) && ticked;
  box.nextElementSibling.textContent = choice || "";
  box.parentElement.hidden = !choice;
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes" ? box.checked : null);
    };
  });
}

async function deleted(path, uploads) {
  if (uploads !== null) await send(`${path}${uploads ? "?uploads=true" : ""}`, { method: "DELETE" });
  return uploads !== null;
}

export async function deleteRun(run) {
  const path = `/research/${run}`;
  const uploads = await get(`${path}/uploads`);
  const isShared = ({ runs, collections }) => runs.length + collections.length > 0;
  const shared = uploads.filter(isShared);
  // A report that was pasted for a check goes with its run.
  const own = uploads.filter((upload) => !isShared(upload) && upload.name !== "pasted report.md");
  if (!own.length && !shared.length) {
    return confirm("Delete this run and its stored sources? This cannot be undone.") && deleted(path, false);
  }
  const lines = [
    "Its report and its copies of the sources are deleted. This cannot be undone.",
    shared.length && `These stay under Documents, because other runs or collections use them: ${listed(shared)}.`,
    shared.some(({ runs }) => runs.length) && "Each of those runs keeps its own copy of their text.",
  ];
  const choice = own.length && `Also delete ${own.length === 1 ? "its upload" : "its uploads"}: ${listed(own)}`;
  return deleted(path, await asked("Delete this run?", lines, choice, true));
}

export async function deleteUpload({ id, name, runs, collections }) {
  const lines = [
    `Delete ${name}? This cannot be undone.`,
    collections.length && `It also leaves ${collections.map((each) => `“${each}”`).join(", ")}.`,
    runs.length === 1 && "1 run has read it, and keeps its text until you delete that run.",
    runs.length > 1 && `${runs.length} runs have read it, and keep its text until you delete them.`,
  ];
  return confirm(lines.filter(Boolean).join(" ")) && deleted(`/documents/${id}`, false);
}

export async function deleteCollection({ id, name, files }) {
  const lines = ["Its index is deleted. Runs keep the text of the files that they have read, and a refresh will find those gone."];
  const choice = files.length && "Also delete its files, unless another collection has them";
  return deleted(`/collections/${id}`, await asked(`Delete “${name}”?`, lines, choice, false));
}
