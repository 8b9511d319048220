// Typed lists of columns and rows. Each takes a line, or one line has them between commas.

import { el } from "./report/report.js";

const CHIPS_SHOWN = 30;
const TYPED = /:\s*(text|number|date|boolean)\s*$/i;
const ENDED = /[?？]\s*(:\s*\w+\s*)?$/;
const ASKING = /^\s*(what|which|who|whom|whose|when|where|why|how|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|if)\s/i;
const LEGAL_FORM = /^\s*(inc|ltd|llc|llp|plc|corp|co|gmbh|ag|s\.?a|n\.?v|l\.?p|jr|sr)\.?\s*$/i;

const linesOf = (text) => text.split("\n");
const tidied = (names) => names.map((name) => name.replace(/^[\s,;]+|[\s,;]+$/g, "")).filter(Boolean);

/** The pieces between commas and semicolons, each with the one that ends it. Brackets, quotations and numbers stay whole. */
const piecesOf = (line) => line.match(/(?:\([^()]*(?:\([^()]*\)[^()]*)*\)|\[[^\]]*\]|"[^"]*"|“[^”]*”|(?<=\d),(?=\d{3}(?!\d))|[^,;])+[,;]?/g) ?? [];
const wordsOf = (piece) => piece.replace(/[,;]$/, "");

/** Joins each piece to the one before it, where `continues(before, piece, at)` says so. */
function joined(pieces, continues) {
  const names = [];
  pieces.forEach((piece, at) => {
    if (names.length && continues(wordsOf(names.at(-1)), wordsOf(piece), at)) names[names.length - 1] += piece;
    else names.push(piece);
  });
  return names;
}

export function columnsIn(text) {
  const lines = linesOf(text);
  return tidied(lines.flatMap((line) => (lines.length > 1 ? joined(piecesOf(line), (before) => !TYPED.test(before)) : columnsInLine(line))));
}

function columnsInLine(line) {
  const pieces = piecesOf(line);
  // "In 2022, what was its revenue?" opens before its question word.
  const isLeadIn = (words) => /^\s*(in|for|of|at|by|as of|according to|after|before|since|during)\s/i.test(words);
  return joined(pieces, (before, piece, at) => {
    if (TYPED.test(before) || ENDED.test(before)) return false;
    const isForm = /=.*\|[^,]*$/.test(before) && /^\s*\d+\s*(:\s*\w+\s*)?$/.test(piece); // "a / b | %, 1"
    const endsAsQuestion = pieces.slice(at).some((later) => ENDED.test(wordsOf(later)));
    const goesOn = /^\s*(and|or|in|if|with|including|excluding)\s/.test(piece);
    return isForm || (ASKING.test(before) && (endsAsQuestion || goesOn)) || (isLeadIn(before) && endsAsQuestion);
  });
}

export function rowsIn(text) {
  const lines = linesOf(text);
  if (lines.length > 1) return tidied(lines);
  return tidied(text.includes(";") ? text.split(";") : joined(piecesOf(text), (_, piece) => LEGAL_FORM.test(piece)));
}

/** Shows under each list of a form how it is read, so that a wrong split is seen before it is paid for. */
export function previewLists(form) {
  for (const [name, read] of Object.entries({ columns: columnsIn, rows: rowsIn })) {
    const [field, list] = [form.elements[name], form.querySelector(`[data-read=${name}]`)];
    field.oninput = () => {
      const names = read(field.value);
      const more = names.length > CHIPS_SHOWN ? [`and ${names.length - CHIPS_SHOWN} more`] : [];
      list.replaceChildren(...[...names.slice(0, CHIPS_SHOWN), ...more].map((each) => el("li", { dir: "auto" }, each)));
    };
    field.oninput();
  }
}
