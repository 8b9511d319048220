// Correcting a report and signing it off. Each change makes a revision.

import { once } from "./actions.js";
import { send } from "./api.js";
import { el } from "./report/report.js";
import { when } from "./shared.js";
import { typed } from "./typed.js";

export const TITLE = "title";
const DOUBTS = ["contradicted", "unsupported", "partial", "unchecked"];
const DONE = { text: "Edited", remove: "Removed", accept: "Accepted", title: "Changed the title" };
const NOTE = { field: "accept", label: "Why do you accept it?", submit: "Accept with this note", hint: "Readers see that a person accepted it, with your note." };
const NEW_TITLE = { field: "text", label: "Title", submit: "Save" };

const button = (label, onclick, className = "") => el("button", { type: "button", className, onclick }, label);

/** The controls for one revision. `redraw(id, saved)` shows the latest, at that statement. */
export function editor(state, redraw) {
  const draftName = (id) => `edit ${state.id} ${id}`;

  /** Sends a change. A refusal is shown in `host`, beside what was typed. */
  async function change(host, id, path, json) {
    host.querySelector(".refusal")?.remove();
    try {
      await send(`/research/${state.id}/${path}`, { json: { revision: state.revision, ...json } });
    } catch (error) {
      if (error.status === 401) throw error;
      const stale = error.status === 409;
      const message = stale ? "The report was changed elsewhere, so this was not saved." : error.message;
      const latest = stale && button("Load the latest", once(() => redraw(id, false)));
      host.append(el("p", { className: "notice bad refusal", role: "alert" }, message, latest));
      return host.lastChild.scrollIntoView({ block: "nearest" });
    }
    if (path === "edits") typed.forget(draftName(id));
    await redraw(id, true);
  }
  const edit = (host, id, json) => change(host, id, "edits", { statement: id, ...json });
  const undo = (host, id) => button("Undo", once(() => change(host, id, "undo")), "quiet");

  /** Puts a form for one text in the place of what `host` holds, until it is cancelled. */
  function ask(host, id, { field, label, submit, hint }, value) {
    const before = [...host.children].filter((child) => !child.matches(".refusal"));
    const input = el("textarea", { value, rows: 3, required: true, dir: "auto" });
    const cancel = () => {
      typed.forget(draftName(id));
      host.replaceChildren(...before);
      host.querySelector("button").focus();
    };
    const save = el("button", { className: "primary" }, submit);
    const form = el(
      "form",
      { onsubmit: once(() => edit(host, id, { [field]: input.value })) },
      el("label", { className: "field" }, label, input),
      hint && el("p", { className: "hint" }, hint),
      el("p", { className: "actions" }, save, button("Cancel", cancel)),
    );
    input.oninput = () => typed.set(draftName(id), { field, value: input.value });
    form.onkeydown = (event) => {
      const sends = event.key === "Enter" && event.target === input && !event.shiftKey && !event.isComposing;
      if (!sends && event.key !== "Escape") return;
      event.preventDefault();
      if (sends) form.requestSubmit(save);
      else cancel();
    };
    host.replaceChildren(form);
    input.focus();
  }

  function controls(statement, claim) {
    const { id, correction } = statement;
    // A chart's point is changed in its table.
    if (!id || claim.matches(".point")) return null;
    const host = el("div", { className: "editing" });
    const quotation = claim.matches("blockquote");
    const doubtful = statement.accepted === null && DOUBTS.includes(statement.verdict);
    const label = claim.dataset.text === undefined ? "Statement" : claim.closest("th") ? "Name" : "Value";
    const text = { field: "text", label, submit: "Save and check", hint: label === "Statement" && "Write [2] to cite source 2." };
    if (correction && doubtful && !quotation) {
      const take = button("Use this correction", once(() => edit(host, id, { text: correction })), "primary");
      host.append(el("div", { className: "suggestion" }, el("p", { dir: "auto" }, ...marked(correction, statement.text)), take));
    }
    host.append(
      el(
        "p",
        { className: "actions" },
        !quotation && button("Edit", () => ask(host, id, text, claim.dataset.text ?? statement.text)),
        doubtful && button("Accept", () => ask(host, id, NOTE, "")),
        button("Remove", once(() => edit(host, id, { remove: true }))),
      ),
    );
    const draft = typed.get(draftName(id));
    if (draft) ask(host, id, draft.field === NOTE.field ? NOTE : text, draft.value);
    return host;
  }

  function title(heading) {
    const host = el("div", { className: "editing retitle" });
    host.append(button("Edit the title", () => ask(host, TITLE, NEW_TITLE, heading.textContent), "quiet"));
    const draft = typed.get(draftName(TITLE));
    if (draft) ask(host, TITLE, NEW_TITLE, draft.value);
    return host;
  }

  /** Says what the last change did, and offers to take it back. */
  function receipt(id) {
    const last = state.edits.at(-1);
    const host = el("div", { className: "receipt" });
    host.append(el("span", { role: "status" }, `${summary(last)}. This is revision ${state.revision}.`));
    if (last.action !== "undo") host.append(undo(host, id));
    return host;
  }

  /** For a statement that another tab has removed. */
  function gone(id) {
    const draft = typed.get(draftName(id));
    typed.forget(draftName(id));
    return el("p", { className: "notice" }, "The latest revision no longer has this statement.", draft && ` You wrote: “${draft.value}”`);
  }

  function revisions() {
    const host = el("div", { className: "revisions" });
    const head = el("p", { className: "actions" }, el("strong", {}, "Changes, newest first"), state.undoable && undo(host, null));
    host.append(head, el("ol", { tabIndex: 0 }, ...state.edits.toReversed().map(entry)));
    return host;
  }

  const unsent = () => state.data.statements.find(({ id }) => typed.get(draftName(id)))?.id;
  return { controls, title, receipt, gone, revisions, unsent };
}

const summary = ({ action, restores }) => DONE[action] ?? `Went back to revision ${restores}`;

function entry(edit) {
  const accepting = edit.action === "accept";
  const words = (tag, text) => text && edit.action !== "undo" && el("p", { dir: "auto" }, el(tag, {}, text));
  return el(
    "li",
    {},
    el("p", {}, el("strong", {}, summary(edit))),
    el("p", { className: "hint" }, [`Revision ${edit.revision}`, edit.by, when(edit.at)].filter(Boolean).join(" · ")),
    words(accepting ? "span" : "del", edit.before),
    words(accepting ? "q" : "span", edit.after),
  );
}

/** `text`, with the words that `other` lacks marked. */
function marked(text, other) {
  const known = new Set(other.split(/\s+/));
  return text.split(/(\s+)/).map((word) => (word.trim() && !known.has(word) ? el("ins", {}, word) : word));
}
