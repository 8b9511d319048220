// The server names a setting by its flag or its field. The app names it as its forms do.

export const CAPS = { max_cost: "Most US dollars", timeout: "Most seconds", max_tokens: "Most tokens" };
const LABELS = {
  ...CAPS,
  since: "Search from",
  until: "Search until",
  model: "Model",
  topic: "Question",
  columns: "Columns",
  rows: "Rows",
  row: "Rows",
  column: "Columns",
  every: "Refresh every",
  text: "Paste a report",
  docs: "Your own files",
  uploads: "Your own files",
  name: "Your own files",
  sources: "Sources",
  search: "Sources",
  feedback: "Your answer",
  q: "Search the questions",
};
const NAMED = /(?<=^|[\s(])(?:`?--([a-z-]+)`?|(?:body|query)\.([a-z_]+)(?:\.\d+)?|(max_[a-z]+))/g;

export const labelled = (message) =>
  message.replace(NAMED, (written, flag, field, bare) => {
    const name = (flag ?? field ?? bare).replaceAll("-", "_");
    return `“${LABELS[name] ?? name.replaceAll("_", " ")}”`;
  });
