const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const suite = document.getElementById("suite");
const dataset = document.getElementById("dataset");
const suiteViews = () => all(".view").filter((view) => view.dataset.suite === suite.value);

function showView() {
  const chosen = suiteViews()[dataset.selectedIndex];
  for (const view of all(".view")) view.hidden = view !== chosen;
}

function showSuite() {
  dataset.replaceChildren(...suiteViews().map((view) => new Option(view.dataset.dataset)));
  showView();
}

function sortBy(heading) {
  const table = heading.closest("table");
  const isText = heading.classList.contains("text");
  const previous = heading.getAttribute("aria-sort");
  const ascending = previous ? previous === "descending" : isText;
  const cell = (row) => row.cells[heading.cellIndex];
  const key = (row) => Number(cell(row).dataset.key);
  const missing = (row) => !isText && Number.isNaN(key(row));
  const order = (a, b) =>
    isText ? cell(a).textContent.localeCompare(cell(b).textContent) : key(a) - key(b) || 0;
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => missing(a) - missing(b) || (ascending ? order(a, b) : order(b, a)));
  table.tBodies[0].append(...rows);
  for (const other of all("th", table)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

function pickOut(button) {
  const section = button.closest("section");
  button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
  const picked = all(".legend [aria-pressed=true]", section).map((each) => each.dataset.line);
  for (const line of all("g[data-line]", section)) {
    line.classList.toggle("faded", picked.length > 0 && !picked.includes(line.dataset.line));
  }
}

for (const heading of all(".sortable th")) heading.onclick = () => sortBy(heading);
for (const button of all(".legend button")) button.onclick = () => pickOut(button);
if (suite) {
  suite.onchange = showSuite;
  dataset.onchange = showView;
  showSuite();
}
