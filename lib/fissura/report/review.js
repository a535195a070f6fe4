// The engineer's decisions. They are kept in the browser as they are made, and saved as review.csv.
const form = byId("decision");
const DECIDED = ["decision", "new_class", "condition", "gauge_mm", "note"];
const STORE = `fissura-review-${data.review.key}`;
const applied = new Map(data.review.rows.map((row) => [row.id, row]));
const edits = new Map(JSON.parse(localStorage.getItem(STORE) ?? "[]").map((row) => [row.id, row]));
const rowOf = (id) => edits.get(id) ?? applied.get(id);
// What was decided and not saved, as a whole file, which outlasts a new report in this one's place.
const UNSAVED = `fissura-unsaved-${location.pathname}-`;
const unsaved = () => localStorage.getItem(UNSAVED + data.review.key);

function now() {
  const minutes = -new Date().getTimezoneOffset();
  const offset = new Date(Math.abs(minutes) * 60000).toISOString().slice(11, 16);
  return `${new Date(Date.now() + minutes * 60000).toISOString().slice(0, 19)}${minutes < 0 ? "-" : "+"}${offset}`;
}

// The reviewer's name, or nothing once the page has asked for it.
function reviewer() {
  const field = byId("reviewer");
  field.value = field.value.trim();
  return field.reportValidity() && field.value;
}

function record(row) {
  const decides = DECIDED.some((key) => row[key] !== "");
  edits.set(row.id, { ...row, reviewer: decides ? reviewer() : "", date: decides ? now() : "" });
  showEdit(row.id);
  keep();
}

function keep() {
  showPending();
  localStorage.setItem(STORE, JSON.stringify([...edits.values()]));
  localStorage.setItem(UNSAVED + data.review.key, asFile((row) => row.reviewer));
}

function showEdit(id) {
  const edit = edits.get(id);
  let row = byId(`defect-${id}`);
  if (!row) {
    row = Object.assign(body.insertRow(), { id: `defect-${id}`, tabIndex: 0 });
    for (const head of byId("defects").tHead.rows[0].cells) row.insertCell().className = head.className;
    row.cells[0].textContent = id;
  }
  if (!applied.has(id)) {
    row.dataset.kind = edit.new_class;
    row.cells[1].textContent = form.new_class.querySelector(`[value=${edit.new_class}]`).textContent;
  }
  row.classList.add("pending");
  row.dataset.review = edit.decision || "open";
  row.cells[7].textContent = edit.decision || (edit.reviewer && "noted");
}

function showPending() {
  const next = "Save them, set review: review.csv in config.yaml, and run the workflow again.";
  byId("pending").textContent = edits.size ? `${edits.size} change(s) are not yet in the totals. ${next}` : "";
}

function showDecision() {
  const row = rowOf(chosen);
  form.hidden = !row;
  if (!row) return;
  const conditions = data.review.conditions[chosen] ?? data.review.usual;
  form.condition.replaceChildren(new Option("As suggested", ""), ...conditions.map((name) => new Option(name, name)));
  const spelt = (name) => name.toLowerCase().replace(/\s/g, "");
  form.condition.value = conditions.find((name) => spelt(name) === spelt(row.condition)) ?? "";
  form.decision.value = { "": "open", rejected: "rejected" }[row.decision] ?? "accepted";
  form.new_class.value = row.new_class || row.found_as;
  // A drawn line cannot become an area, nor a union of defects anything else.
  for (const option of form.new_class.options) {
    const otherShape = !row.found_as && (option.value === "crack") !== (row.new_class === "crack");
    option.disabled = otherShape || (data.review.unions.includes(chosen) && option.value !== row.found_as);
  }
  form.decision[2].disabled = !row.found_as && applied.has(chosen);
  form.gauge_mm.value = row.gauge_mm;
  form.note.value = row.note;
}

function decide({ target }) {
  if (!reviewer()) return showDecision();
  if (!form.reportValidity()) return;
  const row = rowOf(chosen);
  const ticked = form.decision.value.replace("open", "");
  const withdrawn = target.name === "decision" && !ticked;
  if (withdrawn && !applied.has(chosen)) {
    edits.delete(chosen);
    byId(`defect-${chosen}`).remove();
    keep();
    return choose(null);
  }
  const kind = withdrawn ? row.found_as : form.new_class.value;
  const other = kind === row.found_as ? "" : kind;
  const kept = other && (row.found_as ? "reclassified" : "added");
  const decision = ticked === "rejected" ? ticked : kept || ticked;
  record({ ...row, decision, new_class: other, condition: form.condition.value, gauge_mm: form.gauge_mm.value, note: form.note.value });
  if (["decision", "new_class"].includes(target.name)) showDecision();
}

function asFile(wanted) {
  // An apostrophe keeps a spreadsheet from taking text for a formula.
  const cell = (value) => `"${String(value).replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const { columns } = data.review;
  const ids = [...new Set([...applied.keys(), ...edits.keys()])].sort((a, b) => a - b);
  const lines = [columns.join(), ...ids.map(rowOf).filter(wanted).map((row) => columns.map((name) => cell(row[name])).join())];
  return `\ufeff${lines.join("\r\n")}\r\n`;
}

function save(text, key) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "review.csv" }).click();
  localStorage.removeItem(key);
  showOrphans();
}

const orphan = () => Object.keys(localStorage).find((key) => key.startsWith(UNSAVED) && key !== UNSAVED + data.review.key);
const showOrphans = () => (byId("orphans").hidden = !orphan());

function startReview() {
  byId("reviewer").value = localStorage.getItem("fissura-reviewer") ?? "";
  for (const id of edits.keys()) showEdit(id);
  showPending();
  showOrphans();
}

byId("reviewer").addEventListener("input", ({ target }) => localStorage.setItem("fissura-reviewer", target.value));
form.addEventListener("input", decide);
form.addEventListener("submit", (event) => event.preventDefault());
byId("save").addEventListener("click", () => save(asFile(() => true), UNSAVED + data.review.key));
byId("rescue").addEventListener("click", () => save(localStorage.getItem(orphan()), orphan()));
document.addEventListener("chosen", showDecision);
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
