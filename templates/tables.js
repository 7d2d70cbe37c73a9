// Sorting, filtering and links. Without scripts, the page is still whole, worst first.
const collator = new Intl.Collator(undefined, { numeric: true });
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filter = document.querySelector("#filter");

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

// It goes by names and outcomes, and not by explanations: "Fails when" is in every rule's.
function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const items = all("[data-find]");
  for (const item of items) {
    const text = item.dataset.find.toLowerCase();
    item.hidden = !words.every((word) => text.includes(word));
  }
  for (const group of all("[data-results]")) {
    group.hidden = all("[data-find]", group).every((item) => item.hidden);
  }
  const shown = items.filter((item) => !item.hidden).length;
  document.querySelector("#found").textContent = words.length ? `${shown} of ${items.length} shown` : "";
}

function follow(event) {
  const target = document.getElementById(event.currentTarget.getAttribute("href").slice(1));
  if (target?.closest("[hidden]")) {
    filter.value = "";
    applyFilter();
  }
  // In a notebook's frame, following a link to "#section" would load the notebook itself.
  if (location.protocol === "about:") {
    event.preventDefault();
    target?.focus({ preventScroll: true });
    target?.scrollIntoView();
  }
}

for (const table of all("table[data-sortable]")) {
  for (const heading of all("th:not(.scale)", table.tHead)) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
}

const panels = new Map(all("[data-panel]").reverse().map((panel) => [panel.dataset.panel, panel]));
for (const [index, name] of all("[data-column]").entries()) {
  const panel = panels.get(name.dataset.column);
  if (!panel) continue;
  panel.id ||= `column-${index}`;
  const link = Object.assign(document.createElement("a"), { href: `#${panel.id}` });
  link.append(...name.childNodes);
  name.append(link);
}

for (const link of all('a[href^="#"]')) link.addEventListener("click", follow);
filter?.addEventListener("input", applyFilter);
filter?.parentElement.removeAttribute("hidden");
