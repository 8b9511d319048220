// What was typed and not yet sent. It is kept for as long as the tab is open.

const PREFIX = "citewell-typed ";

export const typed = {
  get: (name) => JSON.parse(sessionStorage.getItem(PREFIX + name)),
  set: (name, value) => sessionStorage.setItem(PREFIX + name, JSON.stringify(value)),
  forget: (name) => sessionStorage.removeItem(PREFIX + name),
  forgetAll: () => sessionStorage.clear(),
};

const isChoice = (field) => ["checkbox", "radio"].includes(field.type);
const nameOf = (field) => (isChoice(field) ? `${field.name}=${field.value}` : field.name);
const fieldsOf = (form) => [...form.elements].filter((field) => field.name && field.type !== "file");

export const valuesOf = (form) => Object.fromEntries(fieldsOf(form).map((field) => [nameOf(field), isChoice(field) ? field.checked : field.value]));

/** Fills a form with what was typed in it before, and keeps what is typed from now on. */
export function keepTyped(form, name, values = typed.get(name)) {
  for (const field of fieldsOf(form)) {
    const value = values?.[nameOf(field)];
    const withdrawn = field.options && ![...field.options].some((option) => option.value === value);
    if (value !== undefined && !withdrawn) field[isChoice(field) ? "checked" : "value"] = value;
  }
  form.addEventListener("input", () => typed.set(name, valuesOf(form)));
}
