// The form that starts research, a table or a check.

import { once } from "./actions.js";
import { get, send } from "./api.js";
import { chooseFiles } from "./files.js";
import { columnsIn, previewLists, rowsIn } from "./lists.js";
import { el } from "./report/report.js";
import { caps, counted, modelOptions, show, when } from "./shared.js";
import { keepTyped, typed, valuesOf } from "./typed.js";

const LABELS = { files: "The server's files", pages: "The server's pages", model: "The model's own search" };
const EXAMPLES = {
  research: "How much has tidal power grown since 2020, and what holds it back?",
  found: "AI start-ups that raised money in the first quarter",
  documents: "The main terms of each contract",
  named: "How did these companies do in fiscal 2023?",
};
const chosenFiles = new Map(); // by the name of an unsent form, or the run that it started

export async function ask(follow, signal) {
  const [offered, collections, stored] = await Promise.all(["/options", "/collections", "/documents"].map((path) => get(path, { signal })));
  const asked = location.hash.match(/^#\/ask\/(\w+)/)?.[1]; // a collection
  const earlier = follow && (await get(`/research/${follow}/inheritance`, { signal }));
  const find = show("ask", "New research");
  const form = find("form");
  const fields = form.elements;
  const boxes = (name, ticked) => offered[name].map((value) => box(name, value, LABELS[value] ?? value, ticked.includes(value)));
  const offer = (selector, ticks) => {
    find(selector).append(...ticks);
    find(selector).closest("fieldset, details").hidden = !ticks.length;
  };

  find("[data-sources]").append(...boxes("sources", earlier?.sources ?? (asked ? [] : offered.sources)));
  offer("[data-tools]", boxes("tools", (earlier || offered).tools));
  const isWanted = (id) => id === asked || Boolean(earlier?.collections.includes(id));
  offer("[data-collections]", collections.filter(({ files }) => files.length).map(({ id, name }) => box("collections", id, name, isWanted(id))));
  const others = stored.filter(({ id }) => !earlier?.uploads.some((upload) => upload.id === id));
  offer("[data-stored] > div", others.map((upload) => box("stored", upload.id, labelOf(upload, stored), false)));
  offer("[data-keep]", earlier ? inherited(earlier) : []);
  fields.model.append(...modelOptions(offered.models));
  find("[data-no-model]").hidden = offered.models.length > 1;
  if (earlier) {
    find(".tabs").hidden = true;
    Object.assign(find("[data-following]"), { hidden: false, textContent: `A follow-up to “${earlier.question}”. It reads what is ticked below.` });
    if (!earlier.model) fields.model.prepend(new Option("The same model as before", ""));
    fields.model.value = earlier.model ?? "";
    for (const name of ["since", "until"]) fields[name].value = earlier[name] ?? "";
  }
  const usual = fields.model.value;

  // A form that was sent stays with its entry in the browser's history, so Back has it and New does not.
  const draft = `ask ${follow ?? asked ?? ""}`;
  const sent = history.state?.sent;
  keepTyped(form, draft, sent?.values);
  const chosen = chosenFiles.get(sent?.run ?? draft) ?? [];
  if (!sent) chosenFiles.set(draft, chosen);
  form.addEventListener("input", () => {
    if (history.state) history.replaceState(null, "");
    chosenFiles.set(draft, chosen);
  });
  const upload = chooseFiles(form, chosen, signal);
  find("[data-stored]").open = Boolean(form.querySelector("[name=stored]:checked"));
  const budget = fields.model.closest("details");
  budget.open = [...budget.querySelectorAll(".grid input")].some((input) => input.value) || fields.model.selectedIndex > 0;

  function arrange() {
    const kind = fields.kind.value;
    for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.includes(kind);
    find("[data-named]").hidden = kind !== "table" || fields.rows_are.value !== "named";
    fields.topic.placeholder = EXAMPLES[kind === "table" ? fields.rows_are.value : kind] ?? "";
  }
  find(".tabs").onchange = find("[data-rows]").onchange = arrange;
  previewLists(form);
  arrange();

  /** An upload may be deleted before the next Start. To send it again stores no second copy. */
  function sendAgain() {
    for (const entry of chosen) delete entry.id;
  }

  async function start() {
    const [status, given] = [find("[role=status]"), new FormData(form)];
    requireValid(form);
    if (given.get("kind") === "check") requireOneReport(given.get("text"), chosen);
    try {
      await send("/caps", { json: { ...spending(given, usual), model: given.get("model") || undefined } });
      const uploads = await upload((name) => (status.textContent = `Reading ${name}`));
      const run = (await get(`/${given.get("kind")}`, { json: order(given, offered, usual, uploads, follow) })).thread_id;
      if (!signal.aborted) history.replaceState({ sent: { run, values: valuesOf(form) } }, "");
      typed.forget(draft);
      chosenFiles.set(run, chosen).delete(draft);
      sendAgain();
      location.hash = `#/run/${run}`;
    } catch (error) {
      if (error.status === 404) sendAgain();
      throw error;
    } finally {
      status.textContent = "";
    }
  }
  form.onsubmit = once(start, { leaves: true });
}

const box = (name, value, label, checked) => el("label", { dir: "auto" }, el("input", { type: "checkbox", name, value, checked }), label);

const labelOf = ({ id, name, sent_at }, all) => (all.some((other) => other.name === name && other.id !== id) ? `${name} (${when(sent_at)})` : name);

/** What only the earlier run has. An upload that was deleted is not quoted again unless it is ticked. */
const inherited = ({ uploads, pages, others }) => [
  ...uploads.map(({ id, name, deleted }) => box("keep", id, deleted ? `${name} (deleted, but that run has its text)` : name, !deleted)),
  ...(pages ? [box("keep", "pages", `The ${counted(pages, "page")} that it read`, true)] : []),
  ...(others.length ? [box("keep", "others", others.join(", "), true)] : []),
];

/** The browser's own check says nothing about a field in a closed section. */
function requireValid(form) {
  const wrong = [...form.elements].find((field) => !field.validity.valid && !field.closest("[hidden]"));
  if (!wrong) return;
  wrong.closest("details")?.setAttribute("open", "");
  wrong.focus();
  throw new Error(`“${wrong.labels[0].firstChild.textContent.trim()}”: ${wrong.validationMessage}`);
}

function requireOneReport(text, chosen) {
  const reports = [...(text.trim() ? ["the pasted text"] : []), ...chosen.map(({ file }) => file.name)];
  if (!reports.length) throw new Error("Paste a report, or choose its file.");
  if (reports.length > 1) throw new Error(`A check takes one report. Keep one of these: ${reports.join(", ")}.`);
}

/** `usual` is the model that the server takes if none is named. */
function spending(form, usual) {
  return { model: form.get("model") === usual ? undefined : form.get("model"), ...caps(form) };
}

/** The request. What is left as it was offered is not sent, so that the server's defaults hold. */
function order(form, offered, usual, sent, follow) {
  const given = (name) => form.get(name).trim() || undefined;
  if (form.get("kind") === "check") return { ...spending(form, usual), upload: sent[0], text: given("text") };
  const [sources, collections] = [form.getAll("sources"), form.getAll("collections")];
  const uploads = [...form.getAll("stored"), ...sent];
  const asOffered = !follow && !uploads.length && !collections.length && sources.length === offered.sources.length;
  const searching = {
    ...spending(form, usual),
    topic: form.get("topic"),
    sources: asOffered ? undefined : sources,
    uploads,
    collections,
    since: given("since"),
    until: given("until"),
  };
  if (form.get("kind") === "table") {
    const rows = form.get("rows_are") === "named" ? rowsIn(form.get("rows")) : [];
    return { ...searching, columns: columnsIn(form.get("columns")), per_document: form.get("rows_are") === "documents", rows };
  }
  return {
    ...searching,
    depth: given("depth"),
    enable_human_review: form.has("review"),
    clarify: true,
    tools: form.getAll("tools"),
    follow,
    keep: follow ? form.getAll("keep") : undefined,
  };
}
