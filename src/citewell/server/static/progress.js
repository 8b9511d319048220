// A run at work. All of it is rebuilt from the run's events, so a reload loses nothing.

import { once } from "./actions.js";
import { events, get, send } from "./api.js";
import { fillingTable } from "./filling.js";
import { labelled } from "./labels.js";
import { el, mount } from "./report/report.js";
import { STATUS, reload, show, spent } from "./shared.js";
import { sourcesOf } from "./sources.js";
import { keepTyped, typed } from "./typed.js";

const DRAFT_MS = 500;
const LONG_WAIT_SECONDS = 10;
const ACTIVITY_LINES = 300;
const STEPS = { waiting: "Waiting", working: "Researching", done: "Done", empty: "Nothing found", failed: "Failed" };

export async function progress(state, signal) {
  const run = state.id;
  const find = show("progress", state.question);
  const [status, plan, activity, draft] = ["[data-status]", ".plan", ".activity", "[data-draft]"].map(find);
  const topics = new Map();
  const showTable = fillingTable(find("[data-filling]"));
  let drafting = null;
  let drafts = 0; // how many have been announced
  let working = state.status === "running";
  const waiting = timeWaits(find("[data-wait]"), signal);

  find("h1").textContent = state.question;
  status.textContent = STATUS[state.status];
  find("[data-usage]").textContent = spent(state.usage);
  find("[data-plan]").hidden = state.kind === "table";
  find("[data-cancel]").onclick = once(() => cancel(run), { leaves: true });

  function update({ node, log, topic, problem, withdrawn, usage, done, total }) {
    working ||= node !== "queue";
    if (working) status.textContent = STATUS.running;
    if (usage) find("[data-usage]").textContent = spent(usage);
    else if (problem) {
      find("[data-problems]").hidden = false;
      find("[data-problems] ul").append(el("li", {}, labelled(problem.message)));
    } else if (withdrawn) {
      const gone = withdrawn.map(({ message }) => labelled(message));
      for (const item of [...find("[data-problems] ul").children]) if (gone.includes(item.textContent)) item.remove();
      find("[data-problems]").hidden = !find("[data-problems] li");
    } else if (topic) {
      const item = el("li", { className: topic.state }, topic.question, el("span", { className: "hint" }, `${STEPS[topic.state]} · ${topic.why}`));
      find("[data-plan]").hidden = false;
      if (topics.has(topic.number)) topics.get(topic.number).replaceWith(item);
      else plan.append(item);
      topics.set(topic.number, item);
    } else if (!["start", "queue", "human_review"].includes(node)) {
      if (total && activity.firstChild?.title === log[0]) activity.firstChild.remove();
      activity.prepend(el("li", { title: log[0] }, log[0], done < total && el("progress", { value: done, max: total, ariaLabel: log[0] })));
      activity.children[ACTIVITY_LINES]?.remove();
    }
  }

  /** One request at a time, so that a slow answer cannot overwrite a later one. */
  async function redraw() {
    const seen = drafts;
    const now = await get(`/research/${run}/view`, { signal }).finally(() => (drafting = null));
    if (now.status !== "running" || signal.aborted) return;
    if (drafts > seen) drafting = setTimeout(redraw, DRAFT_MS);
    const blocks = body(now);
    const table = state.kind === "table" && blocks.find((block) => block.matches(".scroller"));
    if (table) return showTable(table.firstChild);
    draft.hidden = false;
    draft.querySelector(".prose").replaceChildren(...blocks);
  }

  for await (const [name, data] of events(run, signal)) {
    if (name === "node_update") update(data);
    else if (name === "online") status.textContent = working ? STATUS.running : STATUS[state.status];
    else if (name === "draft") {
      drafts += 1;
      drafting ??= setTimeout(redraw, DRAFT_MS);
    } else if (name === "offline") status.textContent = "Reconnecting. The run goes on meanwhile";
    waiting(working && name !== "offline");
  }
  waiting(false);
  clearTimeout(drafting);
  const now = await get(`/research/${run}/view`, { signal });
  if (now.status !== "paused") return reload();
  status.textContent = STATUS.paused;
  pause(now, find, signal);
}

async function cancel(run) {
  try {
    await send(`/research/${run}/cancel`, { method: "POST" });
  } catch (error) {
    if (error.status !== 409) throw error; // it has ended meanwhile, which the next view shows
  }
  reload();
}

/** Gives a function to call at each event, with whether the run is at work. A long silence is shown. */
function timeWaits(notice, signal) {
  let timer;
  signal.addEventListener("abort", () => clearInterval(timer));
  return (working) => {
    const since = Date.now();
    clearInterval(timer);
    notice.hidden = true;
    if (!working) return;
    timer = setInterval(() => {
      const seconds = Math.round((Date.now() - since) / 1000);
      notice.hidden = seconds < LONG_WAIT_SECONDS;
      notice.querySelector("span").textContent = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    }, 1000);
  };
}

/** The text of a view, as plain reading matter. The server has rendered it, without raw HTML. */
function body(view) {
  const holder = el("template", { innerHTML: view.html }).content;
  for (const claim of holder.querySelectorAll(".claim")) for (const name of ["role", "tabindex", "class"]) claim.removeAttribute(name);
  return [...holder.querySelectorAll("article > :not(header)")];
}

/** The findings so far, each of which opens its quotations. None has a verdict to step through yet. */
function showFindings(state, host, signal) {
  host.innerHTML = state.html; // rendered by the server, without raw HTML
  for (const part of host.querySelectorAll("article > header, .contents, [data-step]")) part.remove();
  host.querySelector(".proof > .hint").textContent = "Select a finding to see its quotations.";
  mount(host, state.data, { ...sourcesOf(state.id, signal), signal });
}

function pause(state, find, signal) {
  const form = find(".pause");
  const reviewing = state.pause.kind === "review";
  const [yes, no] = form.querySelectorAll("button");
  form.hidden = false;
  form.querySelector("h2").textContent = reviewing ? "Review the findings" : "Before the research starts";
  form.querySelector("label span").textContent = reviewing ? "What is missing or wrong?" : "Your answer, or nothing to skip";
  find("[data-asked]").append(...state.pause.questions.map((question) => el("li", {}, question)));
  if (reviewing) showFindings(state, find("[data-findings]"), signal);
  yes.textContent = reviewing ? "Approve and write" : "Continue";
  no.hidden = !reviewing;
  const draft = `pause ${state.id} ${state.pause.id}`;
  keepTyped(form, draft);
  const answer = async (event) => {
    const json = { approved: event.submitter === yes, feedback: form.elements.said.value, pause: state.pause.id };
    try {
      await (await send(`/research/${state.id}/resume`, { json })).body.cancel();
    } catch (error) {
      if (error.status !== 409) throw error;
      reload();
      const wrote = json.feedback && ` You wrote: “${json.feedback}”`;
      throw new Error(`This was already answered in another tab, so your answer was not used.${wrote}`);
    }
    typed.forget(draft);
    reload();
  };
  form.onsubmit = once(answer, { leaves: true });
}
