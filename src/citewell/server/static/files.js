// The files of a form: picked or dropped, listed, and uploaded when it starts.

import { clearError } from "./actions.js";
import { get } from "./api.js";
import { el } from "./report/report.js";

const isSame = (one, other) => ["name", "size", "lastModified"].every((field) => one[field] === other[field]);
export const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** Keeps `chosen`, a list of `{file, id, failed}`, in step with the form. Gives a function that uploads it. */
export function chooseFiles(form, chosen, signal) {
  const [input, list] = ["[type=file]", ".files"].map((name) => form.querySelector(name));

  function draw() {
    list.replaceChildren(...chosen.map(row));
  }

  function row(entry) {
    const { file, failed } = entry;
    const onclick = () => {
      chosen.splice(chosen.indexOf(entry), 1);
      clearError();
      draw();
      input.focus();
    };
    return el(
      "li",
      {},
      el("span", { dir: "auto" }, file.name),
      failed ? el("span", { className: "badge contradicted" }, "not read") : el("span", { className: "hint" }, size(file.size)),
      el("button", { type: "button", className: "quiet", ariaLabel: `Remove ${file.name}`, onclick }, "Remove"),
    );
  }

  function add(files) {
    for (const file of files) if (!chosen.some((entry) => isSame(entry.file, file))) chosen.push({ file });
    clearError();
    draw();
  }

  takeDropped(form, signal, add);
  input.onchange = () => {
    add(input.files);
    input.value = "";
  };
  draw();

  return async (onFile) => {
    try {
      await sendFiles(chosen, onFile);
    } finally {
      draw();
    }
    return chosen.map(({ id }) => id);
  };
}

/** Anywhere in the window: a file that missed the box would be opened in place of the app. */
export function takeDropped(box, signal, take) {
  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    box.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files, event.target);
  }
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
}

/** Gives an `id` to each entry that has none. One that fails does not stop the rest. */
export async function sendFiles(entries, onFile) {
  const faults = [];
  for (const entry of entries.filter(({ id }) => !id)) {
    const { name } = entry.file;
    onFile(name);
    try {
      entry.id = (await get(`/documents?name=${encodeURIComponent(name)}`, { method: "POST", body: entry.file })).id;
    } catch (error) {
      if (error.status === 401) throw error;
      const cause = error.status ? error.message : `It could not be sent. It may be a folder, or have moved. ${error.message}`;
      faults.push(cause.includes(name) ? cause : `${name}: ${cause}`);
    }
    entry.failed = !entry.id;
  }
  if (faults.length) throw new Error(faults.join("\n"));
}
