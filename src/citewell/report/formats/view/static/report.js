// The proof panel. An exported file holds this whole, with table.js in place of its one import.

import { liveTable } from "./table.js";

const DOUBTFUL = ".claim:is(.contradicted, .unsupported, .partial, .unchecked)";
const OPENS_PROOF = ".claim, .point[data-s]";
const SHOWN_AROUND = 6000; // characters of a stored source, on each side of a quote

/** An element. Children that are strings stay text. */
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/**
 * Bring a rendered report to life. An exported file gives no `app`. The web app gives:
 * - `sourceText(number)`, a promise of a source's stored text;
 * - `page(span)`, an element that shows the page of a quote or operand;
 * - `controls(statement, claim)`, an element with which to change a statement;
 * - `memory`, which carries the reader's place from one revision to the next;
 * - `signal`, which aborts when the report leaves the page.
 */
export function mount(host, data, app = {}) {
  const root = host.querySelector(".report");
  const panel = root.querySelector(".proof");
  const [body, position] = [".proof-body", ".position"].map((name) => panel.querySelector(name));
  const memory = Object.assign(app.memory ?? {}, { place: app.memory?.place ?? -1 });
  const rows = root.querySelector(".rows");
  const reveal = rows ? liveTable(rows, memory) : () => {};
  const statementOf = (claim) => data.statements[claim.dataset.s];
  const isDoubt = (claim) => claim.matches(DOUBTFUL);
  let current = null;

  /** One element for each statement, in the order of the page, which sorting changes. */
  function claims() {
    const first = new Map();
    for (const claim of root.querySelectorAll(".claim:not(.point)")) if (!first.has(claim.dataset.s)) first.set(claim.dataset.s, claim);
    return [...first.values()];
  }
  const claimOf = (id) => claims().find((claim) => statementOf(claim).id === id);

  function fill(claim, ...content) {
    current?.removeAttribute("aria-current");
    current = claim;
    claim?.setAttribute("aria-current", "true");
    panel.classList.toggle("open", content.length > 0);
    body.replaceChildren(...content.filter(Boolean));
    panel.scrollTop = 0;
    const all = claims();
    const at = all.findIndex((each) => each.dataset.s === claim?.dataset.s);
    if (at >= 0) memory.place = at;
    const doubts = all.filter(isDoubt);
    const number = doubts.indexOf(all[at]) + 1;
    position.textContent = number ? `${number} of ${doubts.length}` : "";
  }

  function select(claim) {
    const statement = statementOf(claim);
    const results = statement.calculation ? [statement.calculation, ...statement.calculation.others] : [];
    fill(
      claim,
      ...verdict(statement, data, claim),
      app.controls?.(statement, claim),
      ...results.map((result) => working(result, app)),
      ...premises(statement, data),
      ...statement.quotes.map((quote) => evidence(quote, data, app)),
    );
    body.querySelectorAll(".source").forEach(centre);
    keepInSight(claim, panel);
  }

  function step(by) {
    const doubts = [...claims().entries()].filter(([, claim]) => isDoubt(claim));
    if (by < 0) doubts.reverse();
    const next = doubts.find(([at]) => (at - memory.place) * by > 0) ?? doubts[0];
    if (next) goTo(next[1]);
  }

  function goTo(claim) {
    reveal(claim);
    claim.scrollIntoView({ block: "start", inline: "center" });
    select(claim);
    claim.focus({ preventScroll: true });
  }

  function close() {
    current?.focus({ preventScroll: true });
    fill(null);
  }

  root.addEventListener("click", (event) => {
    const target = event.target.closest(`${OPENS_PROOF}, [data-step], [data-close], [data-premise], .contents a`);
    if (!target) return;
    if (target.matches(OPENS_PROOF)) select(target);
    else if (target.matches("[data-step]")) {
      step(Number(target.dataset.step));
      // So that another Enter takes another step.
      panel.querySelector(`[data-step="${target.dataset.step}"]`).focus({ preventScroll: true });
    } else if (target.matches("[data-premise]")) goTo(claimOf(target.dataset.premise));
    else if (target.matches("[data-close]")) close();
    else {
      event.preventDefault(); // the app keeps its own place in the address
      const heading = root.querySelector(target.getAttribute("href"));
      heading.focus({ preventScroll: true });
      heading.scrollIntoView();
    }
  });

  function onKey(event) {
    const { target, key } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (target.matches("input:not([type=checkbox]), textarea, select")) return;
    const by = { n: 1, p: -1 }[key.toLowerCase()];
    if (target.matches(OPENS_PROOF) && ["Enter", " "].includes(key)) {
      event.preventDefault();
      select(target);
      panel.focus({ preventScroll: true });
    } else if (key === "Escape") close();
    else if (by && panel.querySelector("[data-step]")) step(by);
  }
  document.addEventListener("keydown", onKey, { signal: app.signal });

  for (const point of root.querySelectorAll(".point[data-s]")) point.tabIndex = 0;
  const doubts = claims().filter(isDoubt).length;
  for (const button of root.querySelectorAll("[data-step]")) button.hidden = !doubts;
  root.querySelector(".verdicts [data-step]")?.replaceChildren(`Step through ${doubts} in doubt`);

  return {
    /** Opens a statement's proof, and says whether the report has it. */
    open(id) {
      const claim = claimOf(id);
      if (!claim) return false;
      reveal(claim);
      claim.scrollIntoView({ block: "nearest" });
      select(claim);
      return true;
    },
    /** Shows a message in place of a proof. */
    tell: (message) => fill(null, message),
  };
}

/** On a narrow screen the proof lies over the lower part of the page. */
function keepInSight(claim, panel) {
  const style = getComputedStyle(panel);
  if (style.position !== "fixed") return;
  const free = innerHeight - parseFloat(style.maxHeight);
  const { top, bottom, height } = claim.getBoundingClientRect();
  if (top < 0 || bottom > free) scrollBy(0, top - Math.max((free - height) / 2, 0));
}

function verdict(statement, data, claim) {
  const namesRow = statement.verdict === "uncited" && claim.closest(".rows th");
  const name = namesRow ? "what this row is about" : verdictName(statement, data);
  if (statement.accepted == null) {
    return [el("p", {}, el("span", { className: `badge ${statement.verdict}` }, name)), el("p", { className: "reason" }, statement.reason)];
  }
  return [
    el("p", {}, el("span", { className: "badge accepted" }, "accepted by a person")),
    el("p", { className: "note", dir: "auto" }, statement.accepted),
    el("p", { className: "facts" }, `The check’s own verdict: ${name}. ${statement.reason}`),
  ];
}

function verdictName(statement, data) {
  if (statement.verdict === "uncited") return "the report’s own reasoning";
  return statement.verdict === "supported" && statement.kind === "calculation" ? "calculated" : data.names[statement.verdict];
}

/** A formula, and the cell or sentence that each of its figures is from. */
function working({ formula, shown, operands }, app) {
  const shownPage = el("div");
  const scales = { 1e3: "in thousands", 1e6: "in millions", 1e9: "in billions" };
  const rows = operands.map((operand) => {
    const place = [
      operand.row,
      operand.column !== operand.row && operand.column,
      operand.row && scales[operand.scale],
      operand.source ? `[${operand.source}]` : "From the question",
      operand.page && !app.page && `page ${operand.page}`,
    ];
    const onclick = () => {
      shownPage.replaceChildren(app.page(operand));
      shownPage.scrollIntoView({ block: "nearest" });
    };
    const opener = app.page && operand.page && el("button", { type: "button", className: "quiet", onclick }, `Page ${operand.page}`);
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, operand.name),
      el("td", {}, el("mark", {}, operand.text)),
      el("td", { className: "facts" }, place.filter(Boolean).join(" · "), opener),
    );
  });
  // In the formula, the letter after a figure is lowered, so that it cannot be taken for a citation.
  const terms = formula.split(/ \[([a-z]\d*)\]/).map((piece, at) => (at % 2 ? el("sub", {}, piece) : piece));
  return el(
    "section",
    { className: "working" },
    el("p", { className: "formula" }, ...terms, " = ", el("strong", {}, shown)),
    rows.length && el("table", {}, el("tbody", {}, ...rows)),
    shownPage,
  );
}

function premises(statement, data) {
  const items = statement.rests_on.map((id) => {
    const { verdict, accepted, text } = data.statements.find((other) => other.id === id);
    const button = el("button", { type: "button", className: `premise ${accepted == null ? verdict : "accepted"}` }, text);
    button.dataset.premise = id;
    return el("li", {}, button);
  });
  return items.length ? [el("p", { className: "eyebrow" }, "It rests on"), el("ul", { className: "premises" }, ...items)] : [];
}

function evidence(quote, data, app) {
  const source = data.sources[quote.source - 1];
  const [before, after] = data.around?.[`${quote.source} ${quote.start} ${quote.end}`] ?? [];
  const mark = el("mark", {}, quote.text);
  const text = el("div", { className: "source", tabIndex: 0, dir: "auto" }, before, mark, after);
  const facts = [
    source.authors.slice(0, 3).join(", "),
    source.published && `Published ${source.published}`,
    quote.page && `Page ${quote.page}`,
    `Read ${source.retrieved_at.slice(0, 10)}`,
    source.read !== "full" && `Only its ${source.read} was read`,
    quote.ocr && "Read by OCR",
    source.retracted && "Retracted",
  ];
  const page = quote.page && app.page?.(quote);
  const card = el(
    "section",
    { className: "evidence" },
    el("p", { className: "title" }, `[${source.number}] ${source.title}`),
    el("p", { className: "facts" }, facts.filter(Boolean).join(" · ")),
    page,
    text,
    original(source, quote),
  );
  app.sourceText?.(quote.source).then(
    (stored) => {
      // Offsets count code points, and JavaScript's strings do not.
      const units = /[\ud800-\udbff]/.test(stored) ? Array.from(stored) : stored;
      const part = (from, to) => [...units.slice(Math.max(from, 0), to)].join("");
      if (part(quote.start, quote.end) !== quote.text) {
        // A later revision has given this number to another source.
        if (page) page.remove();
        return card.append(el("p", { className: "facts" }, "The report has changed. Reload it to see the rest of this source."));
      }
      mark.before(part(quote.start - SHOWN_AROUND, quote.start));
      mark.after(part(quote.end, quote.end + SHOWN_AROUND));
      centre(text);
    },
    (error) => card.append(el("p", { className: "facts" }, `The rest could not be shown. ${error.message}`)),
  );
  return card;
}

function centre(text) {
  text.scrollTop = text.querySelector("mark").offsetTop - Math.min(56, text.clientHeight / 4);
}

function original(source, quote) {
  if (!/^https?:\/\//i.test(source.url)) {
    const name = source.url.split("/").at(-1);
    const readable = name.replace(/(%[0-9a-f]{2})+/gi, (run) => new URLSearchParams(`x=${run}`).get("x"));
    return el("p", { className: "facts" }, readable);
  }
  const words = quote.text.trim().split(/\s+/);
  const ends = words.length > 8 ? [words.slice(0, 4), words.slice(-4)] : [words];
  const pieces = ends.map((some) => encodeURIComponent(some.join(" ")).replaceAll("-", "%2D"));
  const place = quote.page ? `#page=${quote.page}` : `#:~:text=${pieces.join(",")}`;
  const href = source.url.split("#")[0] + place;
  const label = quote.page ? `Open the original at page ${quote.page} ↗` : "Open the original at these words ↗";
  return el("a", { href, target: "_blank", rel: "noopener noreferrer" }, label);
}
