// A run that has ended.

import { once } from "./actions.js";
import { get, send } from "./api.js";
import { TITLE, editor } from "./edit.js";
import { offerToExtend } from "./extend.js";
import { linkGroup } from "./groups.js";
import { CAPS, labelled } from "./labels.js";
import { refresh } from "./refresh.js";
import { el, mount } from "./report/report.js";
import { STATUS, caps, counted, download, reload, remove, show, spent } from "./shared.js";
import { offerToShare } from "./sharing.js";
import { sourcesOf } from "./sources.js";
import { keepTyped } from "./typed.js";
import { offerToWatch } from "./watches.js";

const PARTIAL = "Continue does the work that was left out. Nothing that was paid for is repeated.";
const NEXT = {
  no_evidence: "Nothing that was read bears on this. Ask again in other words, or with more sources or your own files.",
  failed: "The run failed. Once the problem below is mended, try again: nothing that was paid for is repeated.",
  cancelled: "The run was cancelled. Try again to go on from where it stopped.",
};

export function read(state, signal) {
  const run = state.id;
  const find = show("read", state.question);
  const final = ["failed", "cancelled"].includes(state.status) || state.kind === "check";

  const memory = {};
  showReport(state, find, memory, signal);
  find("[data-usage]").textContent = `${STATUS[state.status]} · ${spent(state.usage)}`;
  Object.assign(find("[data-follow]"), { hidden: final, href: `#/follow/${run}` });
  Object.assign(find("[data-refresh]"), { hidden: final, onclick: once(() => refresh(run, state.data.sources), { leaves: true }) });
  find("[data-delete]").onclick = once(async () => (await remove(run)) && (location.hash = "#/history"));
  offerToGoOn(state, find("[data-next]"));
  offerToExtend(state, find("[data-extend]"), signal);
  find("[data-watch]").hidden = final && !state.watch;
  offerToWatch(state, find("[data-watch]"));
  offerToShare(state, find("[data-share]"), signal);
  offerExports(state, find("[data-export]"), memory);
  return linkGroup(run, find("[data-revisions]"), signal);
}

/** Shows the report, and then each revision that is made of it, without losing the reader's place. */
function showReport(first, find, memory, signal) {
  const [host, menu] = ["[data-report]", "[data-revisions]"].map(find);
  let shown = new AbortController();
  signal.addEventListener("abort", () => shown.abort());

  function draw(state) {
    shown.abort();
    shown = new AbortController();
    const editing = ["done", "partial"].includes(state.status) ? editor(state, redraw) : null;
    host.innerHTML = state.html; // rendered by the server, without raw HTML
    for (const item of host.querySelectorAll("[data-role=problems] + ul li")) item.textContent = labelled(item.textContent);
    const proof = mount(host, state.data, { ...sourcesOf(state.id, shown.signal), controls: editing?.controls, memory, signal: shown.signal });
    const heading = find("h1");
    document.title = `${heading.textContent} · citewell`;
    if (editing) heading.before(editing.title(heading));
    menu.hidden = !editing || !state.edits.length;
    menu.querySelector("summary").textContent = `Revision ${state.revision}`;
    if (!menu.hidden) menu.lastElementChild.replaceChildren(editing.revisions());
    return { proof, editing };
  }

  async function redraw(id, saved) {
    const state = await get(`/research/${first.id}/view`, { signal });
    if (state.status !== first.status) return reload();
    const top = scrollY;
    const { proof, editing } = draw(state);
    scrollTo(0, top);
    if (!id || id === TITLE) return (id ? find("h1") : menu.querySelector("summary")).focus({ preventScroll: true });
    if (!proof.open(id)) {
      memory.place -= 0.5; // between the neighbours of the statement that went
      proof.tell(saved ? editing.receipt(id) : editing.gone(id));
    } else if (saved) find(".proof-body").prepend(editing.receipt(id));
    find(".proof").focus({ preventScroll: true });
  }

  const { proof, editing } = draw(first);
  find("h1").focus({ preventScroll: true });
  const unsent = editing?.unsent();
  if (unsent) proof.open(unsent);
}

/** `memory` has the table's filter, which no export applies. */
export function offerExports(state, menu, memory) {
  const form = menu.querySelector("form");
  menu.hidden = Boolean(NEXT[state.status]);
  menu.querySelector("[value=annotated]").hidden = state.kind !== "check";
  keepTyped(form, "export");
  menu.querySelector("summary").onclick = () => {
    const textContent = `An export ignores the filter “${memory.filter?.trim()}”. It has all rows, also the ${counted(memory.hiding, "row")} hidden here.`;
    Object.assign(menu.querySelector(".notice"), { hidden: !memory.hiding, textContent });
  };
  form.onsubmit = once(async ({ submitter }) => {
    const query = new URLSearchParams([["format", submitter.value], ...new FormData(form)]);
    try {
      await download(state.id, submitter.value === "annotated" ? "annotated" : `export?${query}`);
    } finally {
      menu.open = false;
    }
  });
}

/** Says what to do next. A cap that ran out is offered doubled, and any cap can be changed. */
function offerToGoOn(state, form) {
  const next = NEXT[state.status] ?? (state.unfinished ? PARTIAL : "");
  form.hidden = !next;
  form.querySelector("p").textContent = next;
  const button = form.querySelector("button");
  Object.assign(button, { hidden: !state.unfinished, textContent: state.status === "partial" ? "Continue" : "Try again" });
  for (const [name, cap] of Object.entries(state.unfinished ? state.caps : {})) {
    const value = state.spent.includes(name) ? 2 * cap : cap;
    const input = el("input", { name, value, type: "number", required: true, min: 0, step: name === "max_tokens" ? 1 : "any" });
    button.before(el("label", { className: "field" }, `${CAPS[name]} `, input));
  }
  const goOn = async () => {
    const json = caps(new FormData(form));
    await send(`/caps?run=${state.id}`, { json });
    await send(`/research/${state.id}/retry`, { json });
    reload();
  };
  form.onsubmit = once(goOn, { leaves: true });
}
