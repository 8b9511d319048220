// Someone else's report, with its proofs and exports and nothing that changes it.

import { get } from "./api.js";
import { offerExports } from "./read.js";
import { mount } from "./report/report.js";
import { show } from "./shared.js";
import { sourcesOf } from "./sources.js";

export async function readShared(run, signal) {
  const state = await get(`/research/${run}/shared`, { signal });
  const find = show("read", state.question);
  const [usage, exports, host] = ["[data-usage]", "[data-export]", "[data-report]"].map(find);
  const memory = {};
  find(".toolbar").replaceChildren(usage, exports);
  usage.textContent = "Shared with you, to read only";
  host.innerHTML = state.html; // rendered by the server, without raw HTML
  mount(host, state.data, { ...sourcesOf(run, signal), memory, signal });
  offerExports(state, exports, memory);
  find("h1").focus({ preventScroll: true });
}

export function cannotRead(message) {
  show("unshared", "Not available")(".lead").textContent = message;
}
