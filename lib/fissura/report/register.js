// The table of defects, and the sheet of the one that is chosen.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const body = byId("defects").tBodies[0];
const idOf = (row) => Number(row.id.replace("defect-", ""));
const announce = (name) => document.dispatchEvent(new Event(name));
let chosen = null;

function choose(id) {
  body.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  chosen = id;
  const row = byId(`defect-${id}`);
  row?.setAttribute("aria-selected", "true");
  byId("sheet").replaceChildren(byId(`sheet-${id}`)?.content.cloneNode(true) ?? "");
  showOverlays(!document.body.classList.contains("plain"));
  const list = body.closest(".scrolling");
  const above = row && row.offsetTop - list.scrollTop;
  if (above < 32 || above > list.clientHeight - 32) list.scrollTop = row.offsetTop - list.clientHeight / 2;
  announce("chosen");
}

function showOverlays(shown) {
  document.body.classList.toggle("plain", !shown);
  for (const box of document.querySelectorAll(".lines")) box.checked = shown;
}

function filter() {
  const { width, ...wanted } = Object.fromEntries(new FormData(byId("filters")));
  let count = 0;
  for (const row of body.rows) {
    const fits = Object.entries(wanted).every(([key, value]) => !value || row.dataset[key] === value);
    row.hidden = !(fits && (!width || parseFloat(row.cells[3].textContent) > Number(width)));
    count += !row.hidden;
  }
  byId("filters").querySelector("output").value = `${count} of ${body.rows.length}`;
}

function sortBy(head) {
  const words = head.classList.contains("text") && head.cellIndex !== 2;
  const before = head.getAttribute("aria-sort");
  const rising = before ? before === "descending" : words || head.cellIndex === 0;
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[head.cellIndex];
    const text = cell.textContent.trim();
    return { row, empty: !text, key: words ? text : parseFloat(head.cellIndex === 2 ? row.dataset.severity : text) };
  });
  keyed.sort((a, b) => a.empty - b.empty || ((a.key > b.key) - (a.key < b.key)) * (rising ? 1 : -1));
  body.append(...keyed.map(({ row }) => row));
}

function visit(id) {
  choose(id);
  announce("visited");
}

function start() {
  for (const link of document.querySelectorAll(".worst a")) {
    const picture = byId(`sheet-${link.dataset.id}`).content.querySelector("svg").cloneNode(true);
    picture.setAttribute("preserveAspectRatio", "xMidYMid slice");
    picture.querySelector(":scope > g[transform]")?.remove();
    link.querySelector(".picture").append(picture);
    link.addEventListener("click", () => visit(Number(link.dataset.id)));
  }
  startReview();
  filter();
  choose(Number(document.querySelector(".worst a")?.dataset.id) || null);
  // The answer is painted first, since the 3D view takes a moment.
  requestAnimationFrame(() => setTimeout(startScene));
}

body.addEventListener("click", ({ target }) => target.closest("tr") && visit(idOf(target.closest("tr"))));
body.addEventListener("keydown", (event) => {
  const rows = [...body.rows].filter((row) => !row.hidden);
  const next = rows[rows.indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
  visit(idOf(next));
});
byId("defects").tHead.addEventListener("click", ({ target }) => sortBy(target.closest("th")));
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("input", () => {
  filter();
  announce("filtered");
});
document.addEventListener("change", ({ target }) => target.matches(".lines") && showOverlays(target.checked));
