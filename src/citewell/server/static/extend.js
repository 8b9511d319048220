// Adding columns and rows to a finished table. That makes a new run, which pays only for the new cells.

import { once } from "./actions.js";
import { get } from "./api.js";
import { columnsIn, previewLists, rowsIn } from "./lists.js";
import { counted, modelOptions } from "./shared.js";
import { keepTyped, typed } from "./typed.js";

export function offerToExtend(state, menu, signal) {
  const { table } = state.data;
  menu.hidden = !table || !["done", "partial"].includes(state.status);
  if (menu.hidden) return;
  const form = menu.querySelector("form");
  const fill = form.querySelector("[value=fill]");
  const draft = `extend ${state.id}`;
  const unread = table.cells.not_looked_for;
  Object.assign(fill, { hidden: !unread, textContent: `Fill the ${counted(unread, "cell")} not looked for` });
  keepTyped(form, draft);
  previewLists(form);
  menu.addEventListener("toggle", () => offerModels(form, signal), { once: true });

  async function extend({ submitter }) {
    const given = { columns: columnsIn(form.elements.columns.value), rows: rowsIn(form.elements.rows.value) };
    if (submitter !== fill && !given.columns.length && !given.rows.length) throw new Error("Name a column or a row to add.");
    const json = { ...(submitter === fill ? { columns: [], rows: [] } : given), model: form.elements.model.value || undefined };
    const run = (await get(`/research/${state.id}/extend`, { json })).thread_id;
    typed.forget(draft);
    location.hash = `#/run/${run}`;
  }
  form.onsubmit = once(extend, { leaves: true });
}

/** Cells that were left for want of a model stay so, unless one is chosen. */
async function offerModels(form, signal) {
  const { models } = await get("/options", { signal });
  form.elements.model.append(...modelOptions(models));
  form.querySelector("[data-model]").hidden = models.length < 2;
}
