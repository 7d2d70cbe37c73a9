// Sorting and filtering. Without scripts, the tables are still whole, worst first.
const collator = new Intl.Collator(undefined, { numeric: true });

function sortKey(cell) {
  if ("sort" in cell.dataset) return parseFloat(cell.dataset.sort);
  const text = cell.innerText.trim();
  if (!cell.classList.contains("number")) return text;
  return parseFloat(text.replaceAll(",", "").replace("−", "-"));
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (typeof a === "string") return sign * collator.compare(a, b);
    // Rows with no number come last in either direction.
    return isNaN(a) - isNaN(b) || sign * (a - b) || 0;
  });
  table.tBodies[0].append(...keyed.map(([, row]) => row));
}

function addFilter(table) {
  const input = document.createElement("input");
  input.type = "search";
  input.placeholder = input.ariaLabel = "Filter the rows";
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  table.before(input);
}

for (const table of document.querySelectorAll("table[data-sortable]")) {
  for (const heading of table.tHead.querySelectorAll("th:not(.scale)")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
  if (table.tBodies[0].rows.length > 1) addFilter(table);
}

// In a notebook's frame, following a link to "#section" would load the notebook itself.
for (const link of document.querySelectorAll(".contents a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}
