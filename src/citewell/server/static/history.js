// The list of runs, under that of the watches.

import { once } from "./actions.js";
import { get } from "./api.js";
import { refresh } from "./refresh.js";
import { el } from "./report/report.js";
import { STATUS, counted, download, remove, show, when } from "./shared.js";
import { typed } from "./typed.js";
import { listWatches } from "./watches.js";

const TYPING_MS = 200;
const TONES = { done: "supported", partial: "partial", failed: "contradicted", paused: "unchecked" };

export async function history(signal) {
  const find = show("history", "History");
  const [finder, list, more, empty] = [".finder", ".runs", "[data-more]", "[data-empty]"].map(find);
  let typing, latest, next;

  async function load(after = "") {
    const request = (latest = get(`/research?${new URLSearchParams({ q: finder.value.trim(), after })}`, { signal }));
    const page = await request;
    if (request !== latest) return;
    if (!after) list.replaceChildren();
    list.append(...page.runs.map(entry));
    empty.hidden = list.children.length > 0;
    next = page.next;
    more.hidden = !next;
  }

  async function loadAll() {
    const [watches] = await Promise.all([get("/watches", { signal }), load()]);
    listWatches(find("[data-watches]"), watches, loadAll);
  }

  function entry({ id, question, status, kind, created_at, previous, watched, changed }) {
    const action = (label, work, how) => el("button", { type: "button", className: "quiet", onclick: once(work, how) }, label);
    const usable = ["done", "partial"].includes(status);
    const research = usable && kind !== "check";
    return el(
      "li",
      {},
      el("a", { href: `#/run/${id}`, dir: "auto" }, question),
      el("span", { className: `badge ${TONES[status] ?? "uncited"}` }, STATUS[status]),
      changed > 0 && el("span", { className: "tag changed" }, counted(changed, "change")),
      previous && !changed && el("span", { className: "tag" }, "A refresh"),
      watched && el("span", { className: "tag" }, "Watched"),
      el("span", { className: "hint" }, when(created_at)),
      research && action("Follow up", () => (location.hash = `#/follow/${id}`)),
      research && action("Refresh", () => refresh(id), { leaves: true }),
      usable && action("Export", () => download(id, "export?format=html")),
      action("Delete", async () => (await remove(id)) && loadAll()),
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
