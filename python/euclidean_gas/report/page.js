"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const [BLUE, ORANGE, GREEN] = data.palette;
const [INK, GREY] = ["#1f2933", "#7b8794"];
const OPTIONS = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["select2d", "lasso2d"],
};
const LOOK = { font: { family: "system-ui, sans-serif", size: 12, color: INK } };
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
  terminal: "Walkers outside the box or the valid region are marked dead.",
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

/** The stretches of consecutive indices below `length` that pass a test. */
function stretches(length, passes) {
  const found = [[]];
  for (let k = 0; k < length; k++) passes(k) ? found.at(-1).push(k) : found.push([]);
  return found.filter((stretch) => stretch.length);
}

function lineTraces(line, colour) {
  if (!line.value) return [];
  const [x, y] = [[...unpack(line.step)], [...unpack(line.value)]];
  const mode = x.length > 1 ? "lines" : "markers";
  const trace = { x, y, mode, line: { color: colour, width: 1.6 }, hoverinfo: "text" };
  const start = line.label && `${literal(line.label)}<br>`;
  if (!line.stderr) return [{ ...trace, text: y.map((value, k) => `step ${x[k]}: ${value}`) }];
  const [error, replicas, low, high] = [line.stderr, line.replicas, line.low, line.high].map(unpack);
  const text = y.map(
    (value, k) => `${start}step ${x[k]}: ${number(value)} ± ${number(error[k])}<br>${replicas[k]} replicas`,
  );
  const outline = stretches(x.length, (k) => Number.isFinite(high[k] - low[k])).flatMap((known) => [
    ...known.map((k) => [x[k], high[k]]),
    ...known.reverse().map((k) => [x[k], low[k]]),
    [null, null],
  ]);
  const fill = { fill: "toself", fillcolor: `${colour}33`, mode: "none", hoverinfo: "skip" };
  return [{ ...fill, x: outline.map(([a]) => a), y: outline.map(([, b]) => b) }, { ...trace, text }];
}

function drawCharts() {
  data.charts.at(-1)?.lines.forEach(({ label }, k) => {
    if (label) add(ui.legend, "li", label).style.borderColor = data.palette[k];
  });
  // All the places come first, so that each chart is drawn at its final width.
  const places = data.charts.map(({ title }) => {
    const figure = add(ui.charts, "figure");
    add(figure, "h3", title);
    return add(figure, "div");
  });
  data.charts.forEach(({ lines, kind }, c) => {
    const traces = lines.flatMap((line, k) => lineTraces(line, kind === "schedule" ? INK : data.palette[k]));
    const xaxis = { ...AXIS, title: { text: "step", standoff: 2 } };
    // The toolbar stands in the top margin.
    const margin = { l: 46, r: 8, t: 30, b: 34 };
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

/** The low wall and the period of each axis shown. The period is 0 unless the axis is periodic. */
function circles({ run, frame, axes }) {
  const walls = array(frame.walls);
  return axes.map((axis) =>
    run.periodic[axis] ? { low: walls[axis], period: walls[run.dims + axis] - walls[axis] } : { period: 0 });
}

/** A segment the shorter way round, cut into a piece for each side of the seams that it crosses. */
function pieces(seams, [from, to]) {
  if (seams.every(({ period }) => !period)) return [[from, to]];
  const change = seams.map(({ period }, k) => {
    const direct = to[k] - from[k];
    return period ? direct - period * Math.round(direct / period) : direct;
  });
  const crossings = seams.flatMap(({ low, period }, k) =>
    period ? [low, low + period].map((wall) => (wall - from[k]) / change[k]) : []);
  const cuts = [0, ...crossings.filter((share) => share > 0 && share < 1).sort((a, b) => a - b), 1];
  const at = (share) => from.map((start, k) => start + share * change[k]);
  return cuts.slice(1).map((end, c) => {
    const middle = at((cuts[c] + end) / 2);
    const shift = seams.map(({ low, period }, k) => period && period * Math.floor((middle[k] - low) / period));
    return [cuts[c], end].map((share) => at(share).map((value, k) => value - shift[k]));
  });
}

/** A trace of straight segments, each a pair of points. */
function segments(now, name, pairs, colour, { arrows = false, width = 1, dash = "solid" } = {}) {
  const seams = circles(now);
  const cut = pairs.map((pair) => pieces(seams, pair));
  const along = (k) => cut.flat().flatMap(([from, to]) => [from[k], to[k], null]);
  const size = cut.flatMap((own) => own.flatMap((_, p) => [0, p === own.length - 1 ? 9 : 0, 0]));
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
    traces.push(segments(now, "move in this stage", moved, "#52606d66"));
  } else if (frame.columns) {
    const pairs = all.filter((i) => columns.accepted[i]).map((i) => [point(stage, i), link("donor_x", i)]);
    traces.push(segments(now, "accepted donor", pairs, "#52606d80", { arrows: true }));
  }
  if (ui.velocities.checked && now.spatial) {
    const tip = (i) => axes.map((axis) => coordinate(stage, i, axis) + 0.25 * coordinate(stage, i, axis + run.dims));
    traces.push(segments(now, "velocity / 4", all.map((i) => [point(stage, i), tip(i)]), `${BLUE}99`));
  }
  return traces;
}

/** A colour bar in the lower (0) or the upper (1) half of the right margin. */
const colourBar = (text, half) => (
  { title: { text, side: "right" }, thickness: 12, outlinewidth: 0, len: 0.5, y: half / 2, yanchor: "bottom" });

function colours({ frame, columns: c }, chosen) {
  const by = frame.columns ? ui.colour.value : "";
  if (by === "component") {
    return { color: chosen.map((i) => data.palette[c.component[i] % data.palette.length] ?? GREY) };
  }
  if (by === "cloned") return { color: chosen.map((i) => (c.accepted[i] ? ORANGE : GREY)) };
  if (!by) return { color: BLUE };
  // A row that entered the step dead has no measurement.
  const color = chosen.map((i) => (array(frame.stages[0].alive)[i] ? c[by][i] : NaN));
  return { color, colorscale: "Viridis", colorbar: colourBar(by, 1) };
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

function highlight(now) {
  const { frame, stage, index, point, link } = now;
  if (pinned === null) return [];
  const [x, y] = point(stage, pinned);
  const marker = { symbol: "circle-open", size: 17, color: "#000", line: { width: 2 } };
  const ring = { x: [x], y: [y], mode: "markers", marker, hoverinfo: "skip", showlegend: false };
  if (index > 0 || !frame.columns) return [ring];
  return [
    segments(now, "its companion", [[[x, y], link("companion_x", pinned)]], GREEN, { width: 2, dash: "dot" }),
    segments(now, "its donor", [[[x, y], link("donor_x", pinned)]], ORANGE, { width: 2 }),
    ring,
  ];
}

const showsGround = ({ axes }) => axes[0] === 0 && axes[1] === 1;

// Contours would be traced again for every frame, and double its time.
function landscape(now) {
  const { run } = now;
  if (!run.landscape || !showsGround(now)) return [];
  const [x, y, z] = [..."xyz"].map((name) => array(run.landscape[name]));
  const { levels } = run.landscape;
  const tickvals = [...levels.keys()].filter((k) => levels.length < 8 || k % 2 === 0);
  return [{
    type: "heatmap", name: "landscape", x, y, z: [...y].map((_, k) => z.subarray(k * x.length, (k + 1) * x.length)),
    colorscale: [[0, "#ffffff"], [1, "#b0bbc7"]], zsmooth: "fast", hoverinfo: "skip",
    colorbar: { ...colourBar("objective", 0), tickvals, ticktext: tickvals.map((k) => levels[k]) },
  }];
}

/** The edge of the valid region, and a tint over the rest of the box. */
function region(now) {
  if (!showsGround(now)) return [];
  const joined = (lines) => {
    const along = (axis) => lines.flatMap((k) => [...array(k).filter((_, i) => i % 2 === axis), null]);
    return { x: along(0), y: along(1), hoverinfo: "skip", showlegend: false };
  };
  const { region_lines: lines, region_outside: rings } = now.run;
  if (!rings.length) return [];
  // Plotly fills each closed line by itself. Joined into one, they leave their holes open.
  const points = rings.flatMap((k) => [...array(k), ...array(rings[0]).subarray(0, 2)]);
  const [x, y] = [0, 1].map((axis) => points.filter((_, i) => i % 2 === axis));
  return [
    { name: "outside the region", x, y, mode: "none", fill: "toself", fillcolor: data.outside, hoverinfo: "skip" },
    { ...joined(lines), name: "region", mode: "lines", line: { color: INK, width: 1.2, simplify: false } },
  ];
}

/** The walls that are in range, along the axes that are positions. Periodic ones are dashed. */
function walls({ run, frame, axes }) {
  const ends = axes.map((axis) => [0, 1].map((side) =>
    axis < run.dims ? array(frame.walls)[side * run.dims + axis] : Infinity));
  const ranges = array(run.ranges);
  const near = (end, k) => ranges[2 * axes[k]] <= end && end <= ranges[2 * axes[k] + 1];
  return ["xy", "yx"].flatMap(([a, b], k) => {
    const line = { color: INK, width: 1.2, dash: run.periodic[axes[k]] ? "dash" : "solid" };
    const [from, to] = ends[1 - k].map((end, side) => (near(end, 1 - k) ? end : ranges[2 * axes[1 - k] + side]));
    return ends[k].filter((end) => near(end, k)).map((at) => (
      { type: "line", line, [`${a}0`]: at, [`${a}1`]: at, [`${b}0`]: from, [`${b}1`]: to }));
  });
}

/** What a reader must know of the background. */
function groundNote(now) {
  const { run, axes } = now;
  const sliced = showsGround(now) && run.dims > 2 && (run.landscape || run.region_outside.length);
  return [
    sliced && "The background is the plane through the last mean position.",
    axes.some((axis) => run.periodic[axis]) && "Dashed walls are joined: a walker that leaves by one enters by the other.",
    run.region_unknown && "The valid region is a function of the user's own, and is not drawn.",
  ].filter(Boolean).join(" ");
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
  ui["ground-note"].textContent = groundNote(now);
  ui.pinned.textContent =
    pinned === null ? "Hover on a walker to read it. Click to follow it." : describe(now, pinned).join("\n");
  const [xaxis, yaxis] = [ui.across, ui.up].map((select, k) => (
    { ...AXIS, mirror: true, constrain: "domain", showgrid: !ground.length, title: { text: select.value }, range: range(now, axes[k]) }));
  const widths = [xaxis, yaxis].map(({ range: [from, to] }) => to - from);
  if (now.spatial && Math.max(...widths) < 4 * Math.min(...widths)) yaxis.scaleanchor = "x";
  const layout = {
    ...LOOK, xaxis, yaxis, shapes: walls(now), hovermode: "closest", showlegend: true,
    hoverlabel: { bgcolor: "#fff", bordercolor: GREY, font: LOOK.font, align: "left" },
    legend: { bgcolor: "#fff0", itemclick: false, itemdoubleclick: false, orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    margin: { l: 56, r: 96, t: 56, b: 44 },
    // A zoom by hand lasts until the view is changed.
    uirevision: [run.label, axes, ui.fit.checked].join(),
  };
  const traces = [...ground, ...region(now), ...moves(now), ...walkers(now), ...highlight(now)];
  return Plotly.react(ui.swarm, traces, layout, OPTIONS);
}

function chooseRun() {
  const { frames, dims, note } = data.runs[ui.run.selectedIndex];
  const stages = Math.max(...frames.map((frame) => frame.stages.length));
  ui.step.max = frames.length - 1;
  ui.stage.max = stages - 1;
  ui.stages.hidden = ui.colour.parentNode.hidden = stages === 1;
  ui.thinning.textContent = note;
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
