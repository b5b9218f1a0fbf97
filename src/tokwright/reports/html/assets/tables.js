// Sorts any table of ours by the header that is pressed. Empty cells go last either way.
// A report's search box hides the rows of groups that it does not name.
globalThis.tokwrightTables ??= (() => {
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));

  function keyOf(cell) {
    const value = cell.dataset.value;
    if (value === undefined) return cell.textContent.trim();
    return value === "" ? null : Number(value);
  }

  function sortBy(header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = header.closest("table").tBodies[0];
    const rows = [...body.rows].map((row) => [keyOf(row.cells[header.cellIndex]), row]);
    rows.sort(([a], [b]) =>
      a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b),
    );
    for (const [, row] of rows) body.append(row);
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest?.(".tw thead button");
    if (button) sortBy(button.parentElement);
  });
  document.addEventListener("input", ({ target }) => {
    if (!target.matches?.(".tw .finder input")) return;
    const words = target.value.toLowerCase().match(/[^\s,]+/g) ?? [""];
    for (const row of target.closest(".report").querySelectorAll("[data-group]")) {
      row.hidden = !words.some((word) => row.dataset.group.toLowerCase().includes(word));
    }
  });
  return true;
})();
