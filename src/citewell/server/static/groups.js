// A run with its refreshes and extensions: the list of them, in History and on a report's page.

import { once } from "./actions.js";
import { get } from "./api.js";
import { el } from "./report/report.js";
import { STATUS, counted, remove, when } from "./shared.js";

const TONES = { done: "supported", partial: "partial", failed: "contradicted", paused: "unchecked" };
const PAGE = 200;

const pageOf = (group, signal, after = "") => get(`/research?${new URLSearchParams({ group, limit: PAGE, after })}`, { signal });
const isQuiet = (run) => run.scheduled && run.status === "done" && !run.changed;

/** The run's status, and what it is to its group. */
export function marks({ status, previous, changed, extends: extended }) {
  return [
    el("span", { className: `badge ${TONES[status] ?? "uncited"}` }, STATUS[status]),
    changed > 0 && el("span", { className: "tag changed" }, counted(changed, "change")),
    previous && !changed && el("span", { className: "tag" }, "A refresh"),
    extended && el("span", { className: "tag" }, "Added to the table"),
  ];
}

/** The runs of a group from its first page on. `deleted` is called when one has been; without it none can be. */
function members(first, { current, deleted, signal }) {
  const list = el("ol");
  const more = el("button", { type: "button", className: "quiet" }, "Earlier ones");
  const runs = [];

  const entry = (run) =>
    el(
      "li",
      {},
      el("a", { href: `#/run/${run.id}`, ariaCurrent: run.id === current ? "page" : null }, when(run.created_at)),
      ...marks(run),
      run.id === run.group && el("span", { className: "tag" }, "The first"),
      deleted && el("button", { type: "button", className: "quiet", onclick: once(async () => (await remove(run.id)) && deleted()) }, "Delete"),
    );

  const folded = (quiet) => el("li", {}, el("details", {}, el("summary", {}, `${quiet.length} refreshes found no change`), el("ol", {}, ...quiet.map(entry))));

  function add(page) {
    runs.push(...page.runs);
    const folds = (run) => isQuiet(run) && run.id !== current && run !== runs[0];
    const stretches = [];
    for (const run of runs) {
      if (folds(run) && folds(stretches.at(-1)[0])) stretches.at(-1).push(run);
      else stretches.push([run]);
    }
    list.replaceChildren(...stretches.map((stretch) => (stretch.length > 1 ? folded(stretch) : entry(stretch[0]))));
    more.hidden = !page.next;
    more.onclick = once(async () => add(await pageOf(runs[0].group, signal, page.next)));
  }

  add(first);
  return el("div", { className: "members" }, list, more);
}

/** For History. The runs are fetched when it is opened. */
export function groupOf(run, { open, toggled, deleted, signal }) {
  const details = el("details", { className: "group", open }, el("summary", {}, `All ${run.group_size} runs`), el("div"));
  details.ontoggle = async () => {
    toggled(details.open);
    if (details.open) details.lastChild.replaceWith(members(await pageOf(run.group, signal), { deleted, signal }));
  };
  return details;
}

/** Adds the group's menu to a report's toolbar, and a link to a newer result if there is one. */
export async function linkGroup(current, before, signal) {
  const page = await pageOf(current, signal);
  if (page.runs.length < 2) return;
  const summary = el("summary", { className: "button" }, `${page.runs.length}${page.next ? "+" : ""} runs`);
  const newest = page.runs.find(({ id, status }) => id === current || ["done", "partial", "no_evidence"].includes(status));
  if (newest && newest.id !== current) before.before(el("a", { href: `#/run/${newest.id}` }, "Open the newest run"));
  before.before(el("details", { className: "menu" }, summary, members(page, { current, signal })));
}
