// The files of a form: picked or dropped, listed, and uploaded when it starts.

import { clearError } from "./actions.js";
import { get } from "./api.js";
import { el } from "./report/report.js";

const isSame = (one, other) => ["name", "size", "lastModified"].every((field) => one[field] === other[field]);
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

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

  // A file that misses the box would otherwise be opened in place of the app.
  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") add(event.dataTransfer.files);
  }
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
  input.onchange = () => {
    add(input.files);
    input.value = "";
  };
  draw();

  return async (onFile) => {
    const faults = [];
    for (const entry of chosen.filter(({ id }) => !id)) {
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
    draw();
    if (faults.length) throw new Error(faults.join("\n"));
    return chosen.map(({ id }) => id);
  };
}
