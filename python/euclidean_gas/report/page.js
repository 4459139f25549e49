"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const [BLUE, ORANGE, GREEN] = data.palette;
const GREY = "#7b8794";
const OPTIONS = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["select2d", "lasso2d"],
};
const LOOK = { font: { family: "system-ui, sans-serif", size: 12, color: "#1f2933" } };
const AXIS = {
  zeroline: false, gridcolor: "#edf0f3", exponentformat: "e", automargin: true,
  showline: true, linecolor: "#c3ccd5", ticks: "outside", ticklen: 3, tickcolor: "#c3ccd5",
};
const STAGES = {
  start: "The walkers as the run found them.",
  state: "The walkers at the end of this step.",
  input: "Each walker is measured and draws a donor. Arrows lead to the donors that are accepted.",
  clone: "Recipients land beside their donors, and velocities collide.",
  B1: "The first half kick, with the force at the cloned position.",
  A1: "The first half drift.",
  O: "Friction and the thermostat's noise act on the velocity.",
  A2: "The second half drift.",
  B2: "The second half kick, with the force at the drifted position.",
  diffusion: "Noise is added to the position.",
  cap: "The velocity is compressed to below the cap.",
  terminal: "Walkers outside the box are marked dead.",
};

function unpack(text) {
  const bytes = Uint8Array.from(atob(text.slice(1)), (letter) => letter.charCodeAt(0));
  return new { b: Uint8Array, i: Int32Array, f: Float64Array }[text[0]](bytes.buffer);
}

const unpacked = [];
const array = (k) => (unpacked[k] ??= unpack(data.arrays[k]));
const number = (value) => String(Number(value.toPrecision(4)));
// Plotly reads tags and entities in the text that it shows.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const add = (parent, tag, textContent = "") =>
  parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
const offer = (select, names) => select.replaceChildren(...names.map((name) => new Option(name)));

// The curves

function lineTraces(line, colour, band) {
  if (!line.value) return [];
  const [x, y] = [[...unpack(line.step)], [...unpack(line.value)]];
  const mode = x.length > 1 ? "lines" : "markers";
  const trace = { x, y, mode, line: { color: colour, width: 1.6 }, hoverinfo: "text" };
  const start = line.label && `${literal(line.label)}<br>`;
  if (!line.stderr) return [{ ...trace, text: y.map((value, k) => `step ${x[k]}: ${value}`) }];
  const [error, replicas] = [unpack(line.stderr), unpack(line.replicas)];
  const text = y.map(
    (value, k) => `${start}step ${x[k]}: ${number(value)} ± ${number(error[k])}<br>${replicas[k]} replicas`,
  );
  const known = [...x.keys()].filter((k) => Number.isFinite(error[k]));
  const edge = (sign) => known.map((k) => [x[k], y[k] + sign * band * error[k]]);
  const outline = [...edge(1), ...edge(-1).reverse()];
  const fill = { fill: "toself", fillcolor: `${colour}33`, mode: "none", hoverinfo: "skip" };
  return [{ ...fill, x: outline.map(([a]) => a), y: outline.map(([, b]) => b) }, { ...trace, text }];
}

function drawCharts() {
  data.charts[0]?.lines.forEach(({ label }, k) => {
    if (label) add(ui.legend, "li", label).style.borderColor = data.palette[k];
  });
  // All the places come first, so that each chart is drawn at its final width.
  const places = data.charts.map(({ title }) => {
    const figure = add(ui.charts, "figure");
    add(figure, "h3", title);
    return add(figure, "div");
  });
  data.charts.forEach(({ lines, band }, c) => {
    const traces = lines.flatMap((line, k) => lineTraces(line, data.palette[k], band));
    const xaxis = { ...AXIS, title: { text: "step", standoff: 2 } };
    const margin = { l: 46, r: 8, t: 8, b: 34 };
    Plotly.newPlot(places[c], traces, { ...LOOK, showlegend: false, margin, xaxis, yaxis: { ...AXIS } }, OPTIONS);
  });
}

// The walkers

let pinned = null;
let playing = null;

/** What the controls point at. Coordinates are numbered through the positions, then the velocities. */
function view() {
  const run = data.runs[ui.run.selectedIndex];
  const frame = run.frames[ui.step.value];
  const index = Math.min(ui.stage.value, frame.stages.length - 1);
  const columns = Object.fromEntries(Object.entries(frame.columns ?? {}).map(([name, k]) => [name, array(k)]));
  const axes = [ui.across.selectedIndex, ui.up.selectedIndex];
  const { dims } = run;
  const coordinate = (stage, i, axis) => array(axis < dims ? stage.x : stage.v)[i * dims + (axis % dims)];
  return {
    run, frame, index, columns, axes, coordinate,
    stage: frame.stages[index],
    rows: array(run.rows),
    spatial: axes.every((axis) => axis < dims),
    point: (stage, i) => axes.map((axis) => coordinate(stage, i, axis)),
    // Of a companion or a donor only the position is known, so a velocity axis stays level.
    link: (name, i) =>
      axes.map((axis) => (axis < dims ? columns[name][i * dims + axis] : coordinate(frame.stages[0], i, axis))),
  };
}

function describe({ run, frame, stage, rows, columns: c }, i) {
  const vector = (k) => [...array(k).subarray(i * run.dims, (i + 1) * run.dims)].map(number).join(", ");
  const lines = [`walker ${rows[i]}${array(stage.alive)[i] ? "" : " (dead)"}`];
  lines.push(`x: ${vector(stage.x)}`, `v: ${vector(stage.v)}`);
  if (!frame.columns) return lines;
  const wasAlive = array(frame.stages[0].alive)[i];
  const [gate, chance] = [number(c.gate[i]), number(c.accept_probability[i])];
  const verdict = c.accepted[i] ? `${gate} < ${chance}, cloned` : `${gate} ≥ ${chance}, stayed`;
  return lines.concat(
    `companion: ${wasAlive ? `${c.companion[i]}, at distance ${number(c.separation[i])}` : "none"}`,
    `fitness: ${wasAlive ? `${number(c.fitness[i])}, with reward ${number(c.reward[i])}` : "none"}`,
    `donor: ${c.donor[i]}${c.donor_frame[i] ? `, as it was at step ${frame.step - c.donor_frame[i]}` : ""}`,
    `gate: ${wasAlive ? verdict : "open, revived"}`,
    `component: ${c.component[i] < 0 ? "none" : c.component[i]}`,
  );
}

/** A trace of straight segments, each a pair of points. */
function segments(name, pairs, colour, { arrows = false, width = 1, dash = "solid" } = {}) {
  const along = (k) => pairs.flatMap(([from, to]) => [from[k], to[k], null]);
  const size = pairs.flatMap(() => [0, 9, 0]);
  return {
    name, x: along(0), y: along(1), hoverinfo: "skip", showlegend: pairs.length > 0,
    mode: arrows ? "lines+markers" : "lines",
    line: { color: colour, width, dash },
    marker: { symbol: "arrow", angleref: "previous", standoff: 3, size, color: colour, opacity: 1, line: { width: 0 } },
  };
}

function moves(now) {
  const { run, frame, stage, index, rows, columns, point, link, axes, coordinate } = now;
  const all = [...rows.keys()];
  const traces = [];
  if (index > 0) {
    const pairs = all.map((i) => [point(frame.stages[index - 1], i), point(stage, i)]);
    const moved = pairs.filter(([from, to]) => from[0] !== to[0] || from[1] !== to[1]);
    traces.push(segments("move in this stage", moved, "#52606d66"));
  } else if (frame.columns) {
    const pairs = all.filter((i) => columns.accepted[i]).map((i) => [point(stage, i), link("donor_x", i)]);
    traces.push(segments("accepted donor", pairs, "#52606d80", { arrows: true }));
  }
  if (ui.velocities.checked && now.spatial) {
    const tip = (i) => axes.map((axis) => coordinate(stage, i, axis) + 0.25 * coordinate(stage, i, axis + run.dims));
    traces.push(segments("velocity / 4", all.map((i) => [point(stage, i), tip(i)]), `${BLUE}99`));
  }
  return traces;
}

function colours({ frame, columns: c }, chosen) {
  const by = frame.columns ? ui.colour.value : "";
  if (by === "component") {
    return { color: chosen.map((i) => data.palette[c.component[i] % data.palette.length] ?? GREY) };
  }
  if (by === "cloned") return { color: chosen.map((i) => (c.accepted[i] ? ORANGE : GREY)) };
  if (!by) return { color: BLUE };
  // A row that entered the step dead has no measurement.
  const color = chosen.map((i) => (array(frame.stages[0].alive)[i] ? c[by][i] : NaN));
  return { color, colorscale: "Viridis", colorbar: { title: { text: by, side: "right" }, thickness: 12, outlinewidth: 0 } };
}

function walkers(now) {
  const { stage, rows, point } = now;
  return [1, 0].map((mark) => {
    const chosen = [...rows.keys()].filter((i) => array(stage.alive)[i] === mark);
    const size = rows.length > 300 ? 6 : 9;
    return {
      name: mark ? "alive" : "dead", showlegend: !mark, mode: "markers", customdata: chosen,
      x: chosen.map((i) => point(stage, i)[0]),
      y: chosen.map((i) => point(stage, i)[1]),
      text: chosen.map((i) => describe(now, i).map(literal).join("<br>")),
      hoverinfo: "text",
      marker: mark
        ? { size, line: { color: "#fff", width: 0.6 }, ...colours(now, chosen) }
        : { size, symbol: "x-thin", line: { color: "#b2182b", width: 1.6 } },
    };
  });
}

function highlight({ frame, stage, index, point, link }) {
  if (pinned === null) return [];
  const [x, y] = point(stage, pinned);
  const marker = { symbol: "circle-open", size: 17, color: "#000", line: { width: 2 } };
  const ring = { x: [x], y: [y], mode: "markers", marker, hoverinfo: "skip", showlegend: false };
  if (index > 0 || !frame.columns) return [ring];
  return [
    segments("its companion", [[[x, y], link("companion_x", pinned)]], GREEN, { width: 2, dash: "dot" }),
    segments("its donor", [[[x, y], link("donor_x", pinned)]], ORANGE, { width: 2 }),
    ring,
  ];
}

// Contours would be traced again for every frame, and double its time.
function landscape({ run, axes }) {
  if (!run.landscape || axes[0] !== 0 || axes[1] !== 1) return [];
  const [x, y, z] = [..."xyz"].map((name) => array(run.landscape[name]));
  return [{
    type: "heatmap", name: "landscape", x, y, z: [...y].map((_, k) => z.subarray(k * x.length, (k + 1) * x.length)),
    colorscale: [[0, "#ffffff"], [1, "#bac4cf"]], zsmooth: "fast", showscale: false, hoverinfo: "skip",
  }];
}

/** The walls that are in range, along the axes that are positions. */
function walls({ run, axes }) {
  const ends = axes.map((axis) => [0, 1].map((side) =>
    axis < run.dims ? array(run.walls)[side * run.dims + axis] : Infinity));
  const line = { color: "#1f2933", width: 1.2 };
  const ranges = array(run.ranges);
  const near = (end, k) => ranges[2 * axes[k]] <= end && end <= ranges[2 * axes[k] + 1];
  return ["xy", "yx"].flatMap(([a, b], k) => {
    const [from, to] = ends[1 - k].map((end, side) => (near(end, 1 - k) ? end : ranges[2 * axes[1 - k] + side]));
    return ends[k].filter((end) => near(end, k)).map((at) => (
      { type: "line", line, [`${a}0`]: at, [`${a}1`]: at, [`${b}0`]: from, [`${b}1`]: to }));
  });
}

function range({ run, frame, rows, coordinate }, axis) {
  const whole = [...array(run.ranges).subarray(2 * axis, 2 * axis + 2)];
  if (!ui.fit.checked) return whole;
  const values = frame.stages.flatMap((stage) =>
    [...rows.keys()].filter((i) => array(stage.alive)[i]).map((i) => coordinate(stage, i, axis)));
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return least < most ? [least - 0.06 * (most - least), most + 0.06 * (most - least)] : whole;
}

function draw() {
  const now = view();
  const { run, frame, stage, axes } = now;
  const ground = landscape(now);
  ui["step-name"].value = frame.step;
  ui["stage-name"].value = stage.name;
  ui.velocities.disabled = !now.spatial;
  ui.stage.disabled = !frame.columns;
  ui["stage-text"].textContent = STAGES[stage.name];
  ui["landscape-note"].hidden = !ground.length;
  ui.pinned.textContent =
    pinned === null ? "Hover on a walker to read it. Click to follow it." : describe(now, pinned).join("\n");
  const [xaxis, yaxis] = [ui.across, ui.up].map((select, k) => (
    { ...AXIS, mirror: true, showgrid: !ground.length, title: { text: select.value }, range: range(now, axes[k]) }));
  const widths = [xaxis, yaxis].map(({ range: [from, to] }) => to - from);
  if (now.spatial && Math.max(...widths) < 4 * Math.min(...widths)) yaxis.scaleanchor = "x";
  const layout = {
    ...LOOK, xaxis, yaxis, shapes: walls(now), hovermode: "closest", showlegend: true,
    hoverlabel: { bgcolor: "#fff", bordercolor: GREY, font: LOOK.font, align: "left" },
    legend: { bgcolor: "#fff0", itemclick: false, itemdoubleclick: false, orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    margin: { l: 56, r: 76, t: 34, b: 44 },
    // A zoom by hand lasts until the view is changed.
    uirevision: [run.label, axes, ui.fit.checked].join(),
  };
  return Plotly.react(ui.swarm, [...ground, ...moves(now), ...walkers(now), ...highlight(now)], layout, OPTIONS);
}

function chooseRun() {
  const { frames, dims, note } = data.runs[ui.run.selectedIndex];
  const stages = Math.max(...frames.map((frame) => frame.stages.length));
  ui.step.max = frames.length - 1;
  ui.stage.max = stages - 1;
  ui.stages.hidden = ui.colour.parentNode.hidden = stages === 1;
  ui.thinning.textContent = note;
  ui["landscape-note"].textContent = `Shading: the objective, lighter where lower${
    dims > 2 ? ", in the plane through the last mean position" : ""}.`;
  if (ui.across.length !== 2 * dims) {
    const names = [..."xv"].flatMap((part) => Array.from({ length: dims }, (_, k) => part + k));
    [ui.across, ui.up].forEach((select, k) => { offer(select, names); select.selectedIndex = k; });
  }
  pinned = null;
}

function play() {
  playing = playing ? clearInterval(playing) : setInterval(() => {
    if (ui.step.value === ui.step.max) return play();
    ui.step.stepUp();
    draw();
  }, 120);
  if (playing && ui.step.value === ui.step.max) ui.step.value = 0;
  ui.play.textContent = playing ? "Pause" : "Play";
}

function startViewer() {
  ui.viewer.hidden = false;
  offer(ui.run, data.runs.map((run) => run.label));
  offer(ui.colour, ["component", "cloned", "fitness", "reward", "separation"]);
  ui.run.parentNode.hidden = data.runs.length === 1 && !document.getElementById("replicas");
  chooseRun();
  // The start has no stages, so a full record opens on its first step.
  ui.step.value = Math.max(0, data.runs[0].frames.findIndex((frame) => frame.columns));
  ui.run.addEventListener("input", chooseRun);
  ui.viewer.addEventListener("input", draw);
  ui.play.addEventListener("click", play);
  draw();
  ui.swarm.on("plotly_click", ({ points: [{ customdata }] }) => {
    pinned = pinned === customdata ? null : customdata;
    draw();
  });
}

if (data.runs.length) startViewer();
drawCharts();
