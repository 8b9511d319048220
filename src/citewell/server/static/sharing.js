// Sharing a report, and the list of those that others have shared.

import { once } from "./actions.js";
import { get, send } from "./api.js";
import { el } from "./report/report.js";
import { show, when } from "./shared.js";

export function offerToShare(state, menu, signal) {
  const path = `/research/${state.id}/shares`;
  const [form, list, made, refusal] = ["form", "ul", "[data-made]", ".refusal"].map((name) => menu.querySelector(name));
  let linked; // the id of the link that is shown
  menu.hidden = !["done", "partial", "no_evidence"].includes(state.status);
  const keyless = document.body.dataset.keys !== "true";
  menu.querySelector("[data-with]").hidden = keyless;
  form.querySelector(".primary").disabled = keyless; // or Enter in the link would press it

  async function load() {
    const shares = await get(path, { signal });
    made.hidden = !shares.some(({ id }) => id === linked);
    list.replaceChildren(...shares.map(entry));
  }

  function entry({ id, name, created_at }) {
    const revoke = async () => {
      await send(`${path}/${id}`, { method: "DELETE" });
      menu.querySelector("summary").focus();
      await load();
    };
    const button = el("button", { type: "button", className: "quiet", ariaLabel: `Revoke ${name ?? "the link"}`, onclick: once(revoke) }, "Revoke");
    return el("li", {}, el("span", { dir: "auto" }, name ?? "A link"), el("span", { className: "hint" }, when(created_at)), button);
  }

  async function share(json) {
    refusal.hidden = true;
    try {
      const { id, link } = await get(path, { json });
      if (link) [linked, form.elements.link.value] = [id, link];
      else form.elements.key.value = "";
      await load();
      if (link) form.elements.link.select();
    } catch (error) {
      if (error.status !== 422) throw error;
      Object.assign(refusal, { hidden: false, textContent: error.message });
    }
  }

  menu.addEventListener("toggle", () => menu.open && load());
  form.onsubmit = once(() => share({ key: form.elements.key.value }));
  menu.querySelector("[data-link]").onclick = once(() => share({ link: true }));
}

export async function sharedWithMe(signal) {
  const runs = await get("/shared", { signal });
  const find = show("shared", "Shared with you");
  const entry = ({ id, question, by, shared_at }) =>
    el("li", {}, el("a", { href: `#/shared/${id}`, dir: "auto" }, question), el("span", { className: "hint" }, [by && `From ${by}`, when(shared_at)].filter(Boolean).join(" · ")));
  find(".runs").append(...runs.map(entry));
  find("[data-empty]").hidden = runs.length > 0;
}
