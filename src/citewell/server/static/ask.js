// The form that starts research, a table or a check.

import { once } from "./actions.js";
import { get, send } from "./api.js";
import { chooseFiles } from "./files.js";
import { columnsIn, previewLists, rowsIn } from "./lists.js";
import { el } from "./report/report.js";
import { caps, modelOptions, show } from "./shared.js";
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
  const offered = await get("/options", { signal });
  const earlier = follow && (await get(`/research/${follow}/state`, { signal }));
  const find = show("ask", "New research");
  const form = find("form");
  const fields = form.elements;
  const boxes = (name, values) =>
    values.map((value) => el("label", {}, el("input", { type: "checkbox", name, value, checked: true }), LABELS[value] ?? value));

  find("[data-sources]").append(...boxes("sources", offered.sources));
  find("[data-tools]").append(...boxes("tools", offered.tools));
  find("[data-tools]").hidden = !offered.tools.length;
  fields.model.append(...modelOptions(offered.models));
  find("[data-no-model]").hidden = offered.models.length > 1;
  if (earlier) {
    find(".tabs").hidden = true;
    Object.assign(find("[data-following]"), { hidden: false, textContent: `A follow-up to “${earlier.question}”, with its sources.` });
  }

  // A form that was sent stays with its entry in the browser's history, so Back has it and New does not.
  const draft = `ask ${follow ?? ""}`;
  const sent = history.state?.sent;
  keepTyped(form, draft, sent?.values);
  const chosen = chosenFiles.get(sent?.run ?? draft) ?? [];
  if (!sent) chosenFiles.set(draft, chosen);
  form.addEventListener("input", () => {
    if (history.state) history.replaceState(null, "");
    chosenFiles.set(draft, chosen);
  });
  const upload = chooseFiles(form, chosen, signal);
  const budget = find("details");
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

  async function start() {
    const [status, given] = [find("[role=status]"), new FormData(form)];
    requireValid(form);
    if (given.get("kind") === "check") requireOneReport(given.get("text"), chosen);
    try {
      await send("/caps", { json: spending(given, offered) });
      const uploads = await upload((name) => (status.textContent = `Reading ${name}`));
      const run = (await get(`/${given.get("kind")}`, { json: order(given, offered, uploads, follow) })).thread_id;
      if (!signal.aborted) history.replaceState({ sent: { run, values: valuesOf(form) } }, "");
      typed.forget(draft);
      chosenFiles.set(run, chosen).delete(draft);
      location.hash = `#/run/${run}`;
    } finally {
      status.textContent = "";
    }
  }
  form.onsubmit = once(start, { leaves: true });
}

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

function spending(form, offered) {
  return { model: form.get("model") === offered.models[0] ? undefined : form.get("model"), ...caps(form) };
}

/** The request. What is left as it was offered is not sent, so that the server's defaults hold. */
function order(form, offered, uploads, follow) {
  const given = (name) => form.get(name).trim() || undefined;
  if (form.get("kind") === "check") return { ...spending(form, offered), upload: uploads[0], text: given("text") };
  const sources = form.getAll("sources");
  const searching = {
    ...spending(form, offered),
    topic: form.get("topic"),
    sources: uploads.length || sources.length < offered.sources.length ? sources : undefined,
    uploads,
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
  };
}
