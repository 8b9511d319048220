// A run that has ended.

import { send } from "./api.js";
import { mount } from "./report/report.js";
import { STATUS, download, refresh, reload, remove, show, spent } from "./shared.js";

const NEXT = {
  no_evidence: "Nothing that was read bears on this. Ask again in other words, or with more sources or your own files.",
  failed: "The run failed. Once the problem below is mended, try again: nothing that was paid for is repeated.",
  cancelled: "The run was cancelled. Try again to go on from where it stopped.",
};

export function read(state) {
  const run = state.id;
  const find = show("read", state.question);
  const stopped = ["failed", "cancelled"].includes(state.status);
  const texts = {};
  const sourceText = (number) => (texts[number] ??= send(`/research/${run}/sources/${number}`).then((reply) => reply.text()));

  find("[data-report]").innerHTML = state.html; // rendered by the server, without raw HTML
  mount(find("[data-report]"), state.data, sourceText);
  find("h1").focus({ preventScroll: true });
  find("[data-usage]").textContent = `${STATUS[state.status]} · ${spent(state.usage)}`;
  Object.assign(find("[data-next]"), { hidden: !NEXT[state.status], textContent: NEXT[state.status] ?? "" });
  Object.assign(find("[data-follow]"), { hidden: stopped || state.check, href: `#/follow/${run}` });
  Object.assign(find("[data-refresh]"), { hidden: stopped || state.check, onclick: () => refresh(run) });
  find("[data-retry]").hidden = !stopped;
  find("[data-retry]").onclick = () => send(`/research/${run}/retry`, { method: "POST" }).then(reload);
  find("[data-delete]").onclick = async () => (await remove(run)) && (location.hash = "#/history");
  const menu = find("[data-export]");
  menu.hidden = Boolean(NEXT[state.status]);
  menu.onkeydown = (event) => event.key === "Escape" && menu.removeAttribute("open");
  menu.querySelector("div").onclick = async ({ target }) => {
    menu.open = false;
    if (target.dataset.format) await download(run, target.dataset.format);
  };
}
