// Sorting and filtering a table. An exported file holds this whole, so it imports nothing.

const ROWS_AT_A_TIME = 100;
const MOST_SUGGESTIONS = 200;
const LONGEST_SUGGESTION = 40;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const collator = new Intl.Collator(undefined, { numeric: true });

/** Without case, accents, or the commas between thousands. */
const folded = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]|(?<=\d),(?=\d{3}(?!\d))/g, "").toLowerCase().replace(/\s+/g, " ").trim();

/** Finds these words, but not as part of a longer word or number: "3.1" is not in "3.10" or "3.1.2". */
function wholeWords(words) {
  const hasEdge = (sign) => /[\p{L}\p{N}]/u.test(sign) && !UNSPACED.test(sign);
  const before = hasEdge(words[0]) ? String.raw`(?<![\p{L}\p{N}])(?!(?<=\d\.)\d)` : "";
  const after = hasEdge(words.at(-1)) ? String.raw`(?![\p{L}\p{N}]|(?<=\d)\.\d)` : "";
  return new RegExp(before + words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") + after, "u");
}

/** A cell's values, and the labels that stand with them. */
const valuesIn = (cell) =>
  [...cell.querySelectorAll(".claim, .aside, .blank, .flag")].map((part) => part.dataset.text ?? part.textContent.replace(/^[⚠⇄] /, ""));

function searchable(cell) {
  const state = cell.matches(".doubtful") ? ["doubtful", "found, but doubtful"] : [];
  return { values: [...valuesIn(cell), cell.dataset.size && cell.dataset.value, ...state].filter(Boolean).map(folded), text: folded(cell.textContent) };
}

/** Blanks come last either way, and sizes are compared only within a currency or kind of unit. */
function compare(a, b, sign) {
  const [one, other] = [a, b].map((cell) => cell.dataset.value ?? cell.textContent);
  if (!one || !other) return !one - !other;
  if (!a.dataset.size || !b.dataset.size) return !a.dataset.size - !b.dataset.size || sign * collator.compare(one, other);
  return collator.compare(a.dataset.group, b.dataset.group) || sign * (a.dataset.size - b.dataset.size);
}

/**
 * Sorts, filters and shows rows a few at a time. Gives a function that shows a hidden one.
 * `memory.filter` has the words that are filtered by, and `memory.hiding` how many rows they hide.
 */
export function liveTable(host, memory) {
  const body = host.querySelector("tbody");
  const [filter, scope, suggestions, mentions, more, count] = ["input", "select", "datalist", ".mentions", ".more", ".count"].map((name) => host.querySelector(name));
  const rows = [...body.rows];
  const texts = new Map();
  const inScope = (cells) => (scope.value ? [cells[scope.value]] : [...cells]);
  let limit = ROWS_AT_A_TIME;

  /** The rows that have the words as a whole value, and those that have them anywhere. */
  function matches(wanted) {
    if (!texts.size) for (const row of rows) texts.set(row, [...row.cells].map(searchable));
    const pattern = wholeWords(wanted);
    const having = (test) => rows.filter((row) => inScope(texts.get(row)).some(test));
    return [having(({ values }) => values.includes(wanted)), having(({ values, text }) => values.includes(wanted) || pattern.test(text))];
  }

  function show() {
    const wanted = folded(filter.value);
    const [exact, loose] = wanted ? matches(wanted) : [rows, rows];
    const kept = exact.length && !memory.mentions ? exact : loose;
    const shown = new Set(kept.slice(0, limit));
    for (const row of rows) row.hidden = !shown.has(row);
    more.hidden = kept.length <= limit;
    const others = exact.length && loose.length - exact.length;
    mentions.hidden = !others;
    mentions.textContent = `${memory.mentions ? "Hide" : "Show"} ${others} more with it among other words`;
    const within = divide([...shown]);
    count.textContent = `${wanted ? `${kept.length} of ` : ""}${rows.length} ${rows.length === 1 ? "row" : "rows"}${within}`;
    Object.assign(memory, { filter: filter.value, scope: scope.value, hiding: rows.length - kept.length });
  }

  /** Draws a line where the sorted column turns to another currency or unit, and says so. */
  function divide(shown) {
    const groups = shown.map((row) => row.cells[memory.sorted?.[0]]?.dataset.group);
    shown.forEach((row, at) => row.classList.toggle("divided", at > 0 && groups[at] !== undefined && groups[at] !== groups[at - 1]));
    const names = [...new Set(groups)].filter((group) => group !== undefined);
    return names.length > 1 ? `, sorted apart: ${names.map((name) => name || "no unit").join(", ")}` : "";
  }

  function sort(column, sign) {
    const head = host.querySelector("thead tr").cells[column];
    memory.sorted = [column, sign];
    for (const other of head.parentNode.cells) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((one, other) => compare(one.cells[column], other.cells[column], sign));
    body.append(...rows);
  }

  /** A word that is half typed matches nothing, so the browser offers the values to finish it. */
  function suggest() {
    const counts = new Map();
    for (const value of rows.flatMap((row) => inScope(row.cells).flatMap(valuesIn))) {
      if (value.length <= LONGEST_SUGGESTION) counts.set(value, (counts.get(value) ?? 0) + 1);
    }
    const commonest = [...counts].sort((one, other) => other[1] - one[1]).slice(0, MOST_SUGGESTIONS);
    suggestions.replaceChildren(...commonest.map(([value]) => new Option("", value)));
  }

  host.querySelector("thead").addEventListener("click", (event) => {
    const head = event.target.closest("th");
    sort(head.cellIndex, head.ariaSort === "ascending" ? -1 : 1);
    show();
  });
  filter.onfocus = suggest;
  filter.oninput = scope.onchange = () => {
    memory.mentions = false;
    show();
  };
  mentions.onclick = () => {
    memory.mentions = !memory.mentions;
    show();
  };
  more.onclick = () => {
    limit *= 3;
    show();
  };
  filter.value = memory.filter ?? "";
  scope.value = memory.scope ?? "";
  if (memory.sorted) sort(...memory.sorted);
  show();
  return (claim) => claim.closest("tr")?.removeAttribute("hidden");
}
