// A table whose cells are still arriving.

import { counted } from "./shared.js";

const PENDING = "…";

/** Gives a function that shows the latest state of the table, and keeps the reader's place in it. */
export function fillingTable(card) {
  const [host, bar, count] = [".scroller", "progress", "[data-count]"].map((name) => card.querySelector(name));
  const isPending = (cell) => cell.textContent.trim() === PENDING;

  return (table) => {
    const earlier = host.querySelector("table");
    const rows = [...table.tBodies[0].rows];
    const cells = rows.flatMap((row) => [...row.cells].slice(1));
    for (const cell of cells) {
      const before = earlier?.rows[cell.parentNode.rowIndex]?.cells[cell.cellIndex];
      if (isPending(cell)) Object.assign(cell, { className: "awaited", ariaLabel: "being looked for" });
      else if (before ? isPending(before) : earlier) cell.className = "arrived";
    }
    const done = cells.filter((cell) => !isPending(cell)).length;
    Object.assign(bar, { max: cells.length || 1, value: done });
    // With no cell to wait for, a search is still adding rows, and nobody knows how many.
    if (done === cells.length) bar.removeAttribute("value");
    count.textContent = done < cells.length ? `${done.toLocaleString()} of ${cells.length.toLocaleString()} cells` : counted(rows.length, "row");
    card.hidden = false;
    const { scrollLeft, scrollTop } = host;
    host.replaceChildren(table);
    host.scrollTo(scrollLeft, scrollTop);
  };
}
