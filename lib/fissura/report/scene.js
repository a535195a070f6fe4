// The 3D view, drawn by Plotly. The scene is a cube of side 2 * reach, so that its units are Plotly's.
const { scene } = data;
const view = byId("view");
const ZOOM = 4; // keeps a small defect clear of Plotly's near plane
const point = ([x, y, z]) => ({ x: x * ZOOM, y: y * ZOOM, z: z * ZOOM });
let surfaces, camera, pointed, queued;

function surfaceTraces() {
  const bytes = Uint8Array.from(atob(scene.colours), (letter) => letter.charCodeAt(0));
  const bands = scene.coverage.map(([, colour]) => [1, 3, 5].map((at) => parseInt(colour.substr(at, 2), 16)));
  const coloured = (colourAt) => ({
    type: "mesh3d", ...scene.mesh, hoverinfo: "none",
    vertexcolor: Array.from({ length: bytes.length / 4 }, (_, at) => colourAt(4 * at)),
    lighting: { ambient: 0.95, diffuse: 0.15, specular: 0, fresnel: 0, facenormalsepsilon: 0, vertexnormalsepsilon: 0 },
  });
  return [coloured((at) => [bytes[at], bytes[at + 1], bytes[at + 2]]), coloured((at) => bands[bytes[at + 3]])];
}

function lineTrace(lines, color, width, dashed) {
  const [x, y, z] = [0, 1, 2].map((axis) => lines.flatMap((line) => [...line.filter((_, at) => at % 3 === axis), null]));
  return { type: "scatter3d", mode: "lines", x, y, z, hoverinfo: "none", line: { color, width, dash: dashed ? "dash" : "solid" } };
}

const listed = () => [...body.rows].filter((row) => !row.hidden && scene.defects[idOf(row)]).map(idOf);

function showLegend(items) {
  byId("legend").replaceChildren(...items.map(([name, colour]) => {
    const item = Object.assign(document.createElement("span"), { className: "kind", textContent: name });
    item.style.setProperty("--colour", colour);
    return item;
  }));
}

function draw() {
  const covered = byId("show-coverage").checked;
  const lines = scene.pens.map(() => []);
  for (const id of listed()) for (const [pen, line] of scene.defects[id].lines) lines[pen].push(line);
  const pens = scene.pens.map((pen, at) => ({ ...pen, lines: lines[at] })).filter((pen) => pen.lines.length);
  const traces = [surfaces[Number(covered)], ...pens.map((pen) => lineTrace(pen.lines, pen.colour, 4, pen.dashed))];
  if (byId("show-cameras").checked) traces.push(lineTrace(scene.cameras, "#3c4650", 2));
  showLegend(covered ? scene.coverage.filter((band) => band[2]) : pens.map((pen) => [pen.name, pen.colour]));
  const hidden = () => ({ visible: false, showspikes: false, range: [-scene.reach, scene.reach] });
  const side = 2 * scene.reach * ZOOM;
  const layout = {
    margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, paper_bgcolor: "#f1f3f5",
    scene: { xaxis: hidden(), yaxis: hidden(), zaxis: hidden(), aspectmode: "manual", aspectratio: { x: side, y: side, z: side }, dragmode: "turntable", camera, annotations: pin() },
  };
  return Plotly.react(view, traces, layout, { displayModeBar: false, responsive: true });
}

function pin() {
  const line = scene.defects[chosen]?.lines[0]?.[1];
  if (!line) return [];
  const [x, y, z] = line.slice(3 * Math.floor(line.length / 6));
  return [{ x, y, z, text: String(chosen), ax: 22, ay: -30, arrowhead: 0, arrowwidth: 1.5, arrowcolor: "#14181c", bgcolor: "#14181c", borderpad: 3, font: { color: "#fff", size: 14, family: "system-ui, sans-serif" } }];
}

function lookAt(centre, direction, distance) {
  const length = Math.hypot(...direction);
  camera = { center: point(centre), eye: point(centre.map((value, axis) => value + (direction[axis] / length) * distance)), up: { x: 0, y: 0, z: 1 } };
}

function showAll() {
  const [width, depth, height] = scene.sides;
  const far = byId("show-cameras").checked ? 2.4 * scene.reach : 0;
  lookAt([0, 0, 0], [0.1, -1, far ? 0.8 : 0.2], Math.max(far, 1.3 * Math.max(height, (width * view.clientHeight) / view.clientWidth) + depth / 2));
}

// Once for any number of events in a row.
function redraw() {
  clearTimeout(queued);
  queued = setTimeout(draw, 30);
}

function nearestDefect({ x, y, z }) {
  const { eye } = camera;
  let best = { gap: 0.05 * Math.hypot(eye.x / ZOOM - x, eye.y / ZOOM - y, eye.z / ZOOM - z) };
  for (const id of listed()) {
    for (const [, line] of scene.defects[id].lines) {
      for (let at = 0; at < line.length; at += 3) {
        const gap = Math.hypot(line[at] - x, line[at + 1] - y, line[at + 2] - z);
        if (gap < best.gap) best = { gap, id };
      }
    }
  }
  const holds = ({ centre, radius, closed }) => closed && Math.hypot(centre[0] - x, centre[1] - y, centre[2] - z) < 0.7 * radius;
  return best.id ?? listed().find((id) => holds(scene.defects[id]));
}

async function startScene() {
  surfaces = surfaceTraces();
  showAll();
  await draw();
  view.on("plotly_hover", ({ points }) => (pointed = points[0]));
  view.on("plotly_unhover", () => (pointed = null));
  view.on("plotly_relayout", (change) => (camera = change["scene.camera"] ?? camera));
  // Plotly's own click also fires when a drag begins.
  let pressed;
  view.addEventListener("pointerdown", (event) => (pressed = event), true);
  view.addEventListener("pointerup", (event) => {
    const still = pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) < 4;
    const id = still && pointed && nearestDefect(pointed);
    if (id) setTimeout(() => choose(id));
  }, true);
  document.addEventListener("visited", () => {
    const defect = scene.defects[chosen];
    if (defect) lookAt(defect.centre, defect.normal.map((value, axis) => value + [0, -0.05, 0.05][axis]), Math.max(3.4 * defect.radius, 0.02));
  });
  for (const name of ["chosen", "filtered"]) document.addEventListener(name, redraw);
  byId("show-coverage").addEventListener("change", redraw);
  for (const [id, name] of [["home", "click"], ["show-cameras", "change"]]) {
    byId(id).addEventListener(name, () => {
      showAll();
      redraw();
    });
  }
  view.dataset.ready = "true";
}
