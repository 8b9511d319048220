// Watches, which refresh a run at an interval: a report's menu, and the list in History.

import { once } from "./actions.js";
import { get, send } from "./api.js";
import { labelled } from "./labels.js";
import { el } from "./report/report.js";
import { caps, when } from "./shared.js";

const UNITS = { s: "second", m: "minute", h: "hour", d: "day" };
const REPEATED = 3; // failures in a row, at which the webhook is told too
const OUTCOMES = {
  changed: ["partial", "Found a change"],
  unchanged: ["supported", "No change"],
  unreachable: ["unchecked", "A source was not read"],
  partial: ["unchecked", "Was cut short"],
  failed: ["unchecked", "Failed"],
  over_limit: ["unchecked", "The key’s limit was reached"],
  cancelled: ["uncited", "Was cancelled"],
};

/** "every day", or "every 7 days". */
function interval({ every }) {
  const [count, unit] = [parseInt(every), UNITS[every.at(-1)]];
  return count === 1 ? `every ${unit}` : `every ${count} ${unit}s`;
}

const isFailing = (watch) => watch.failures >= REPEATED;

function outcome(watch) {
  const last = OUTCOMES[watch.last_outcome] ?? ["uncited", "Not refreshed yet"];
  const [tone, words] = isFailing(watch) ? ["contradicted", `Failed ${watch.failures} times in a row`] : last;
  return el("span", { className: `badge ${tone}` }, words);
}

function times(watch) {
  const next = watch.refreshing ? "Refreshing now" : `Next: ${when(watch.next_at)}`;
  return el("span", { className: "hint" }, [watch.last_at && `Last: ${when(watch.last_at)}`, next].filter(Boolean).join(" · "));
}

const problem = (watch) => watch.last_problem && el("p", { className: `notice${isFailing(watch) ? " bad" : ""}` }, labelled(watch.last_problem));

/** A watch that is already gone, perhaps from another tab, is as good as stopped. */
async function stop(run) {
  try {
    await send(`/research/${run}/watch`, { method: "DELETE" });
  } catch (error) {
    if (error.status !== 404) throw error;
  }
}

/** The menu that starts, changes and stops the watch of a report. */
export function offerToWatch(state, menu) {
  const form = menu.querySelector("form");
  const [summary, standing] = ["summary", "[data-standing]"].map((name) => menu.querySelector(name));
  const [save, end] = form.querySelectorAll("button");

  function draw(watch) {
    summary.textContent = watch ? `Watched ${interval(watch)}${isFailing(watch) ? " ⚠" : ""}` : "Watch";
    summary.classList.toggle("on", Boolean(watch));
    save.textContent = watch ? "Save" : "Start watching";
    end.hidden = standing.hidden = !watch;
    const newer = watch?.latest && watch.latest !== state.id && el("a", { href: `#/run/${watch.latest}` }, "Open the latest refresh");
    standing.replaceChildren(...(watch ? [outcome(watch), times(watch), problem(watch), newer].filter(Boolean) : []));
    form.elements.every.value = watch ? interval(watch).replace(/^every (?=\D)/, "1 ").replace("every ", "") : "7 days";
    for (const name of ["max_cost", "max_tokens"]) form.elements[name].value = watch?.[name] ?? "";
  }

  form.onsubmit = once(async ({ submitter }) => {
    const json = { every: form.elements.every.value, ...caps(new FormData(form)) };
    draw(submitter === end ? await stop(state.id) : await get(`/research/${state.id}/watch`, { json }));
    menu.open = false;
    summary.focus();
  });
  draw(state.watch);
}

/** Fills History's section with the watches, the failing ones first. `stopped` is called when one has been. */
export function listWatches(section, watches, stopped) {
  const entry = (watch) =>
    el(
      "li",
      {},
      el("a", { href: `#/run/${watch.latest ?? watch.run}`, dir: "auto" }, watch.question),
      outcome(watch),
      el("span", { className: "tag" }, interval(watch)),
      times(watch),
      el("button", { type: "button", className: "quiet", onclick: once(() => stop(watch.run).then(stopped)) }, "Stop watching"),
      problem(watch),
    );
  section.hidden = !watches.length;
  section.querySelector("ul").replaceChildren(...watches.toSorted((one, other) => isFailing(other) - isFailing(one)).map(entry));
}
