// The screen of a key's uploads and collections.

import { once } from "./actions.js";
import { get } from "./api.js";
import { deleteCollection, deleteUpload } from "./deleting.js";
import { sendFiles, size, takeDropped } from "./files.js";
import { el } from "./report/report.js";
import { counted, show, when } from "./shared.js";

export async function documents(signal) {
  const find = show("documents", "Documents");
  const [status, form, shelf, box] = ["[role=status]", "form", "[data-collections]", "[data-uploads]"].map(find);
  const [ticked, unfolded] = [new Set(), new Set()];
  let uploads, collections;

  const say = (words) => Object.assign(status, { hidden: !words, textContent: words });
  const change = (collection, json) => get(`/collections/${collection.id}`, { json });
  const total = (files) => `${counted(files.length, "file")} · ${size(files.reduce((sum, file) => sum + file.size, 0))}`;

  /** Does the work, and then shows how things stand, even if only a part of it succeeded. */
  async function andLoad(work) {
    say("");
    try {
      await work();
    } finally {
      if (!signal.aborted) await load();
    }
  }
  const action = (label, of, work) =>
    el("button", { type: "button", className: "quiet", ariaLabel: `${label} ${of}`, onclick: once(() => andLoad(work)) }, label);

  async function load() {
    [uploads, collections] = await Promise.all([get("/documents", { signal }), get("/collections", { signal })]);
    shelf.hidden = !collections.length;
    shelf.querySelector("ul").replaceChildren(...collections.map(collectionRow));
    form.hidden = !uploads.length;
    form.querySelector("ul").replaceChildren(...uploads.map(uploadRow));
    form.querySelector("datalist").replaceChildren(...collections.map(({ name }) => new Option(name)));
    find("[data-total]").textContent = uploads.length ? total(uploads) : "None yet";
  }

  /** Into a collection, or else ticked, ready to be put in one. */
  async function take(files, collection) {
    const entries = [...files].map((file) => ({ file }));
    try {
      await sendFiles(entries, (name) => say(`Reading ${name}`));
    } finally {
      say("");
      // Of two files with one name, the later is the newer version.
      const add = [...new Map(entries.filter(({ id }) => id).map(({ file, id }) => [file.name, id])).values()];
      if (collection) await change(collection, { add });
      else for (const id of add) ticked.add(id);
    }
  }

  const picking = (collection) => (event) => {
    const files = [...event.target.files];
    event.target.value = "";
    return andLoad(() => take(files, collection));
  };

  function uploadRow(upload) {
    const { id, name, runs } = upload;
    const onchange = ({ target }) => ticked[target.checked ? "add" : "delete"](id);
    return el(
      "li",
      {},
      el("label", { className: "tick" }, el("input", { type: "checkbox", checked: ticked.has(id), onchange }), el("span", { dir: "auto" }, name)),
      ...upload.collections.map((each) => el("span", { className: "tag", dir: "auto" }, each)),
      el("span", { className: "hint" }, `${size(upload.size)} · ${when(upload.sent_at)} · ${runs.length ? `read by ${counted(runs.length, "run")}` : "read by no run"}`),
      runs.length === 1 && el("a", { href: `#/run/${runs[0]}`, ariaLabel: `Open the run that read ${name}` }, "Open the run"),
      action("Delete", name, () => deleteUpload(upload)),
    );
  }

  function collectionRow(collection) {
    const { id, name, files } = collection;
    const picker = box.querySelector(".field").cloneNode(true);
    picker.querySelector(".unseen").replaceWith("Add files. One with the same name is replaced");
    picker.querySelector("input").onchange = picking(collection);
    const fileRow = (file) =>
      el(
        "li",
        {},
        el("span", { dir: "auto" }, file.name),
        el("span", { className: "hint" }, size(file.size)),
        action("Remove", `${file.name} from ${name}`, () => change(collection, { remove: [file.upload] })),
      );
    const rename = () => {
      const wanted = prompt("The collection's new name", name);
      return wanted && change(collection, { name: wanted });
    };
    const ontoggle = ({ target }) => unfolded[target.open ? "add" : "delete"](id);
    const row = el(
      "li",
      {},
      el("h3", { dir: "auto" }, name),
      el("span", { className: "hint" }, total(files)),
      files.length > 0 && el("a", { className: "button", href: `#/ask/${id}`, ariaLabel: `Ask ${name}` }, "Ask"),
      action("Rename", name, rename),
      action("Delete", name, () => deleteCollection(collection)),
      el("details", { open: unfolded.has(id), ontoggle }, el("summary", {}, "Its files"), el("ul", { className: "files" }, ...files.map(fileRow)), picker),
    );
    row.dataset.collection = id;
    return row;
  }

  async function gather() {
    const name = form.elements.name.value.trim();
    const add = uploads.map(({ id }) => id).filter((id) => ticked.has(id));
    if (!add.length) throw new Error("Tick the files that are to go in it.");
    const known = collections.find((each) => each.name.toLowerCase() === name.toLowerCase());
    const made = await (known ? change(known, { add }) : get("/collections", { json: { name, uploads: add } }));
    ticked.clear();
    form.reset();
    say(`“${made.name}” has ${counted(made.files.length, "file")}.`);
  }

  form.onsubmit = once(() => andLoad(gather));
  find("[data-all]").onchange = ({ target }) => {
    for (const { id } of uploads) ticked[target.checked ? "add" : "delete"](id);
    form.querySelector("ul").replaceChildren(...uploads.map(uploadRow));
  };
  box.querySelector("[type=file]").onchange = picking();
  takeDropped(box, signal, (files, target) => {
    const [dropped, over] = [[...files], target.closest?.("[data-collection]")?.dataset.collection];
    andLoad(() => take(dropped, collections.find(({ id }) => id === over)));
  });
  await load();
}
