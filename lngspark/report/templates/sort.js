for (const button of document.querySelectorAll("table.sortable th button")) {
  button.addEventListener("click", () => {
    const heading = button.closest("th");
    const table = heading.closest("table");
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const numeric = heading.classList.contains("number");
    const collator = new Intl.Collator(undefined, { numeric: true });
    const rows = [...table.tBodies[0].rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if (!numeric) return sign * collator.compare(a.textContent, b.textContent);
      return sign * ((a.dataset.value ?? -Number.MAX_VALUE) - (b.dataset.value ?? -Number.MAX_VALUE));
    });
    table.tBodies[0].append(...rows);
  });
}
