// Doing a thing once, saying when it fails, and closing menus.

const alert = document.getElementById("alert");

export function showError(message) {
  alert.hidden = false;
  alert.querySelector("[role=alert]").textContent = message;
}

export const clearError = () => (alert.hidden = true);

/**
 * A handler for a click or a form, which ignores repeats while it works.
 * One that `leaves` the view also ignores them after it has succeeded, unless it gives false.
 */
export function once(work, { leaves = false } = {}) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const button = event.submitter ?? event.currentTarget;
    // A disabled button would lose the focus.
    const mark = (now) => (button.ariaDisabled = String((busy = now)));
    mark(true);
    clearError();
    try {
      mark((await work(event)) !== false && leaves);
    } catch (error) {
      mark(false);
      throw error;
    }
  };
}

const openMenus = () => [...document.querySelectorAll(".menu[open]")];

function closeOtherMenus({ target }) {
  for (const menu of openMenus()) if (!menu.contains(target)) menu.open = false;
}

function closeMenuOnEscape(event) {
  for (const menu of event.key === "Escape" ? openMenus() : []) {
    event.preventDefault();
    menu.open = false;
    menu.querySelector("summary").focus();
  }
}

/** By the second click of a double click, another button may have taken the first one's place. */
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button:not([data-step], th button)")) return;
  event.preventDefault();
  event.stopPropagation();
}

alert.querySelector("button").onclick = clearError;
addEventListener("input", clearError, true);
addEventListener("click", dropSecondClick, true);
addEventListener("pointerdown", closeOtherMenus);
addEventListener("focusin", closeOtherMenus);
addEventListener("keydown", closeMenuOnEscape, true);
