// The list of runs, with one line for each group, under that of the watches.

import { once } from "./actions.js";
import { get } from "./api.js";
import { groupOf, marks } from "./groups.js";
import { refresh } from "./refresh.js";
import { el } from "./report/report.js";
import { download, remove, show, when } from "./shared.js";
import { typed } from "./typed.js";
import { listWatches } from "./watches.js";

const TYPING_MS = 200;

export async function history(signal) {
  const find = show("history", "History");
  const [finder, list, more, empty] = [".finder", ".runs", "[data-more]", "[data-empty]"].map(find);
  const [listed, opened] = [new Set(), new Set()]; // groups
  let typing, latest, next;

  /** The runs that follow `after`: a page of them, or more to make up `least`. */
  async function fetched(after, least) {
    const [q, runs] = [finder.value.trim(), []];
    do {
      const page = await get(`/research?${new URLSearchParams({ q, grouped: true, after })}`, { signal });
      runs.push(...page.runs);
      after = page.next;
    } while (after && runs.length < least);
    return { runs, next: after };
  }

  async function load(after = "", least = 0) {
    const request = (latest = fetched(after, least));
    const page = await request;
    if (request !== latest) return;
    if (!after) listed.clear();
    // A group moves down when its newest run is deleted elsewhere, and may then come again.
    const entries = page.runs.filter(({ group }) => !listed.has(group) && listed.add(group)).map(entry);
    if (after) list.append(...entries);
    else list.replaceChildren(...entries);
    empty.hidden = list.children.length > 0;
    next = page.next;
    more.hidden = !next;
  }

  /** As far down as before, so that a deletion does not lose the reader's place. */
  async function loadAll() {
    const [watches] = await Promise.all([get("/watches", { signal }), load("", listed.size - 1)]);
    listWatches(find("[data-watches]"), watches, loadAll);
  }

  function entry(run) {
    const { id, question, status, kind, created_at, watched, group, group_size, last_change } = run;
    const toggled = (open) => (open ? opened.add(group) : opened.delete(group));
    const action = (label, work, how) => el("button", { type: "button", className: "quiet", onclick: once(work, how) }, label);
    const usable = ["done", "partial"].includes(status);
    const research = usable && kind !== "check";
    return el(
      "li",
      {},
      el("a", { href: `#/run/${id}`, dir: "auto" }, question),
      ...marks(run),
      watched && el("span", { className: "tag" }, "Watched"),
      el("span", { className: "hint" }, when(created_at)),
      last_change && last_change !== id && action("Last change", () => (location.hash = `#/run/${last_change}`)),
      research && action("Follow up", () => (location.hash = `#/follow/${id}`)),
      research && action("Refresh", () => refresh(id), { leaves: true }),
      usable && action("Export", () => download(id, "export?format=html")),
      action("Delete", async () => (await remove(id)) && loadAll()),
      group_size > 1 && groupOf(run, { open: opened.has(group), toggled, deleted: loadAll, signal }),
    );
  }

  more.onclick = once(() => load(next));
  finder.value = typed.get("history") ?? "";
  finder.oninput = () => {
    typed.set("history", finder.value);
    more.hidden = true; // its place is in the list for the earlier words
    clearTimeout(typing);
    typing = setTimeout(load, TYPING_MS);
  };
  await loadAll();
}
