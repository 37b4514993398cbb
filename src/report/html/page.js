// Sorts tables, switches the theme and writes the date. The page reads well without it.
"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

// Cells with no number, such as failures, stay last whichever way a column of numbers is sorted.
function compareCells(a, b, direction) {
  const [x, y] = [a, b].map((cell) => Number(cell.dataset.value ?? (cell.textContent || NaN)));
  if (Number.isNaN(x) && Number.isNaN(y)) {
    return direction * collator.compare(a.textContent, b.textContent);
  }
  return Number.isNaN(x) - Number.isNaN(y) || direction * (x - y);
}

function sortBy(title) {
  const direction = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of title.parentElement.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const column = title.cellIndex;
  for (const body of title.closest("table").tBodies) {
    const rows = [...body.rows].filter((row) => !row.classList.contains("caption"));
    rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], direction));
    for (const row of rows) body.append(row);
  }
}

for (const title of document.querySelectorAll(".titles th:not(:empty)")) {
  title.tabIndex = 0;
  title.addEventListener("click", () => sortBy(title));
  title.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(title));
}

const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const style = document.documentElement.style;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
});

for (const time of document.querySelectorAll("time:not([data-seconds='0'])")) {
  const date = new Date(1000 * time.dataset.seconds);
  time.textContent = " · " + date.toLocaleString([], { dateStyle: "long", timeStyle: "short" });
}
