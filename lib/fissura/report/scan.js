const data = JSON.parse(document.getElementById("data").textContent);
const panels = [...document.querySelectorAll(".slices figure")];
const chooser = document.getElementById("method");
const method = () => chooser?.value ?? Object.keys(data.methods)[0];

function showSlice(panel, axis) {
  const at = panel.querySelector("input").valueAsNumber;
  panel.querySelector(".grey").src = data.grey[axis][at];
  panel.querySelector(".mask").src = data.methods[method()].overlays[axis][at];
  panel.querySelector("output").value = `${"zyx"[axis]} = ${data.indices[axis][at]}`;
}

function moveTo(point) {
  panels.forEach((panel, axis) => {
    const gaps = data.indices[axis].map((index) => Math.abs(index - point[axis]));
    panel.querySelector("input").value = gaps.indexOf(Math.min(...gaps));
    showSlice(panel, axis);
  });
}

function showPlots() {
  const { mesh, apertures, areas, widest } = data.methods[method()];
  document.getElementById("plots").hidden = !areas.length;
  if (!areas.length) return;
  const colours = { colorscale: "Viridis", cmin: 0, cmax: widest };
  const aperture = `Aperture, ${data.unit}`;
  const font = { family: "system-ui, sans-serif", color: "#5a6572" };
  const options = { displayModeBar: false, responsive: true };
  const sides = data.box.map(([low, high]) => high - low);
  const scene = { aspectratio: {}, camera: { eye: { x: 1.35, y: -1.5, z: 0.85 } } };
  [..."zyx"].forEach((name, axis) => {
    scene[`${name}axis`] = { range: data.box[axis], title: { text: `${name}, ${data.unit}` }, nticks: 5 };
    scene.aspectratio[name] = sides[axis] / Math.max(...sides);
  });
  const surface = {
    type: "mesh3d", ...mesh, ...colours, showscale: false,
    lighting: { ambient: 0.75, diffuse: 0.45, specular: 0, facenormalsepsilon: 0, vertexnormalsepsilon: 0 },
    hovertemplate: `Crack %{customdata}: %{intensity:.3g} ${data.unit}<extra></extra>`,
  };
  Plotly.react("view", [surface], { font, scene, margin: { l: 0, r: 0, t: 0, b: 0 } }, options);
  const bars = { type: "bar", x: apertures, y: areas, marker: { color: "#17518f" } };
  const axes = {
    xaxis: { title: { text: aperture } },
    yaxis: { title: { text: `Area, ${data.unit.replace(/s$/, "")}²` } },
  };
  Plotly.react("histogram", [bars], { font, ...axes, bargap: 0.08, margin: { l: 60, r: 0, t: 30, b: 60 } }, options);
}

function showMethod() {
  for (const part of document.querySelectorAll("[data-method]")) part.hidden = part.dataset.method !== method();
  panels.forEach(showSlice);
  showPlots();
}

panels.forEach((panel, axis) => panel.addEventListener("input", () => showSlice(panel, axis)));
for (const row of document.querySelectorAll("tr[data-centre]")) {
  row.addEventListener("click", () => {
    moveTo(JSON.parse(row.dataset.centre));
    panels[0].scrollIntoView({ block: "center" });
  });
}
chooser?.addEventListener("change", showMethod);
moveTo(data.start);
showMethod();
