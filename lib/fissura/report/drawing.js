// Drawing a missed defect on a photo. Points are in the pixels that the photo's file stores.
const [dialog, canvas] = [byId("drawing"), byId("canvas")];
const [backdrop, layer] = canvas.children;
const shownPhoto = () => data.photos[byId("photo").selectedIndex];
const isLine = () => byId("drawn-class").value === "crack";
let clicks = [];

const under = (event, element) => new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
const frame = (...box) => canvas.setAttribute("viewBox", box.join(" "));

function showClicks() {
  byId("line").setAttribute("d", clicks.length ? `M${clicks[0]}L${clicks.join(" ")}${isLine() ? "" : "Z"}` : "");
  byId("finish").disabled = new Set(clicks.map(String)).size < (isLine() ? 2 : 3);
  const how = isLine() ? "Click along the crack, at each bend; the line is then fitted to it." : "Click round the outline.";
  byId("hint").textContent = `${how} Scroll to zoom, and drag to move. What is already listed is blue.`;
}

function showPhoto() {
  const { source, size, turn, outlines } = shownPhoto();
  for (const [name, value] of Object.entries({ href: source, width: size[0], height: size[1] })) backdrop.setAttribute(name, value);
  layer.setAttribute("transform", `matrix(${turn})`);
  byId("known").setAttribute("d", outlines);
  frame(0, 0, ...size);
  clicks = [];
  showClicks();
}

function openOriginal({ target }) {
  const [file] = target.files;
  const named = (photo) => photo.name.split("/").pop() === file.name;
  const index = named(shownPhoto()) ? byId("photo").selectedIndex : data.photos.findIndex(named);
  if (index >= 0) {
    data.photos[index].source = URL.createObjectURL(file);
    byId("photo").selectedIndex = index;
    showPhoto();
  } else {
    byId("hint").textContent = `${file.name} is not among this survey's photos.`;
  }
  target.value = "";
}

function finish() {
  const points = (isLine() ? clicks : [...clicks, clicks[0]]).map((click) => click.join(" ")).join();
  const { name, digest } = shownPhoto();
  const id = Math.max(0, ...applied.keys(), ...edits.keys()) + 1;
  const blank = Object.fromEntries(data.review.columns.map((column) => [column, ""]));
  const shape = isLine() ? `LINESTRING (${points})` : `POLYGON ((${points}))`;
  dialog.close();
  record({ ...blank, id, decision: "added", new_class: byId("drawn-class").value, photo: name, digest, share: 1, shape });
  filter();
  choose(id);
}

// Until the workflow has measured it, a drawn defect's sheet is its drawing.
function showDrawing() {
  const row = rowOf(chosen);
  if (!row || applied.has(chosen)) return;
  const { source, size, turn } = data.photos.find((photo) => photo.name === row.photo);
  const picture = canvas.cloneNode(true);
  const [image, lines] = picture.children;
  picture.removeAttribute("id");
  picture.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  for (const [name, value] of Object.entries({ href: source, width: size[0], height: size[1] })) image.setAttribute(name, value);
  lines.setAttribute("transform", `matrix(${turn})`);
  lines.replaceChildren(lines.lastChild.cloneNode());
  lines.firstChild.removeAttribute("id");
  lines.firstChild.setAttribute("class", "sketched");
  lines.firstChild.setAttribute("d", `M${row.shape.replace(/[A-Z()]/g, "")}`);
  const title = Object.assign(document.createElement("h3"), { textContent: `Defect ${chosen}, measured in the next run` });
  byId("sheet").replaceChildren(title, picture);
}

let grabbed;
canvas.addEventListener("pointerdown", (event) => {
  grabbed = { event, at: under(event, canvas), moved: false };
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!grabbed) return;
  grabbed.moved ||= Math.hypot(event.x - grabbed.event.x, event.y - grabbed.event.y) > 4;
  const [at, box] = [under(event, canvas), canvas.viewBox.baseVal];
  if (grabbed.moved) frame(box.x + grabbed.at.x - at.x, box.y + grabbed.at.y - at.y, box.width, box.height);
});
canvas.addEventListener("pointerup", (event) => {
  const { x, y } = under(event, layer);
  if (grabbed && !grabbed.moved) clicks.push([x, y].map((value) => Math.round(10 * value) / 10));
  grabbed = null;
  showClicks();
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const [at, box, factor] = [under(event, canvas), canvas.viewBox.baseVal, event.deltaY > 0 ? 1.25 : 0.8];
  frame(at.x + (box.x - at.x) * factor, at.y + (box.y - at.y) * factor, box.width * factor, box.height * factor);
});
byId("photo").append(...data.photos.map(({ name }) => new Option(name)));
byId("photo").addEventListener("change", showPhoto);
byId("drawn-class").addEventListener("change", showClicks);
byId("original").addEventListener("change", openOriginal);
byId("undo").addEventListener("click", () => showClicks(clicks.pop()));
byId("cancel").addEventListener("click", () => dialog.close());
byId("finish").addEventListener("click", finish);
byId("add").addEventListener("click", () => {
  if (!reviewer()) return;
  byId("photo").selectedIndex = Math.max(data.photos.findIndex(({ name }) => name === rowOf(chosen)?.photo), 0);
  dialog.showModal();
  showPhoto();
});
document.addEventListener("chosen", showDrawing);
