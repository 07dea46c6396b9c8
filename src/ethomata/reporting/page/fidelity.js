"use strict";
// The evaluation: each measure between its yardsticks, then the distributions behind them.

const RECORDED = { name: "recorded", fill: "#c9ced3" };
const SIMULATED = { name: "simulated", stroke: INK, width: 1.8 };
const BLIND = { name: "blind model", stroke: WALL, width: 1.3, dash: [2, 3] };
const crossPath = (x, y) => linePath([[x - 3.5, y - 3.5], [x + 3.5, y + 3.5], [NaN, NaN], [x - 3.5, y + 3.5], [x + 3.5, y - 3.5]]);
const DISTANCES = {
  allowed: { name: "counts as reproduced", fill: "#e3e7ea" },
  real: { name: "between parts of the recordings", shape: (x, y) => circlePath(x, y, 4), fill: WHITE, stroke: INK },
  blind: { name: "blind model", shape: crossPath, stroke: WALL, width: 1.5 },
  model: { name: "this model", shape: (x, y) => circlePath(x, y, 4), fill: INK },
};
const RATE = report.fps >= 1 ? { name: "a second", factor: report.fps } : { name: "a frame", factor: 1 };
const MEASURE_UNITS = {
  speed: { name: `length units ${RATE.name}`, factor: RATE.factor },
  turn: { name: "radians a frame" },
  wall_distance: { name: "length units" },
  neighbour_distance: { name: "length units" },
};

function showFidelity() {
  const { verdict, training, notes, parts, labels, ...found } = report.fidelity, measures = Object.values(found.measures);
  const [headline, ...details] = verdict.split("\n"), keys = Object.values(DISTANCES);
  const distances = figure("Distance from the recordings", (width) => distancesPicture(measures, width), { legend: keys, above: legendOf(keys) });
  distances.append(paragraph("soft small", `The open dot compares ${parts}. The blind model is this one with its senses scrambled.`));
  const sampled = found.compared_frames < found.frames ? `${numeral(found.compared_frames)} of the ` : "";
  const run = `${counted(found.simulated_frames, "simulated frame")} were compared with ${sampled}${numeral(found.frames)} recorded. ${training}`;
  const legend = [RECORDED, SIMULATED, BLIND];
  const cards = measures.map((measure) => {
    const card = figure(measure.title, (width) => HISTOGRAMS[measure.histogram.kind](measure, width), { legend: measure.histogram.kind === "grid" ? [] : legend });
    card.picture.before(paragraph(`small ${measure.reproduced ? "soft" : "warning"}`,
      `Distance ${measure.model.toFixed(2)}: ${measure.reproduced ? "reproduced" : "not reproduced"}`));
    return card;
  });
  // Bout lengths are many, so they come last.
  const ofBouts = (card, at) => measures[at].name.startsWith("bout_length.");
  byId("fidelity").append(
    element("div", { className: "stack paired" },
      titledCard(headline, details.map((line) => paragraph("", line)), [run, ...notes].map((line) => paragraph("soft small", line))),
      distances, forecastCard(found.position_error ?? found.command_error), labelsCard(labels, training)),
    element("div", { className: "row" }, legendOf(legend), paragraph("soft small", "A histogram's end bins also hold all that lies beyond them.")),
    ...cardGrid([...cards.filter((card, at) => !ofBouts(card, at)), ...cards.filter(ofBouts)], 12, "measures"));
}

function forecastCard(forecasts) {
  const ways = { model: "this model", repeat: "repeating the last", blind: "blind model", real: "another real moment" };
  const rows = Object.entries(ways).map(([way, name]) => [name, ...forecasts.map((forecast) => numeral(forecast[way]))]);
  const table = tableOf(["frames ahead", ...forecasts.map(({ steps }) => numeral(steps))], rows);
  return forecasts.length ? titledCard(`Error in the predicted ${report.spatial ? "position" : "command"}`, table) : null;
}

function labelsCard(labels, training) {
  if (!labels) return null;
  const rows = labels.actions.map(({ action, frames, precision, recall }) => [action, numeral(frames), percent(precision), percent(recall)]);
  return titledCard(`${percent(labels.accuracy)} of labelled frames are detected as labelled`,
    tableOf(["action", "frames", "precision", "recall"], rows), paragraph("soft small", training));
}

function distancesPicture(measures, width) {
  const pitch = 24, left = Math.min(Math.max(0, ...measures.map(({ title }) => textWidth(title))) + 16, 0.5 * width);
  const across = (distance) => left + distance * (width - left - 8), floor = measures.length * pitch;
  const marks = measures.flatMap((measure, at) => {
    const y = (at + 0.5) * pitch;
    const point = (kind) => ({ ...DISTANCES[kind], d: DISTANCES[kind].shape(across(measure[kind]), y), title: `${DISTANCES[kind].name}: ${measure[kind].toFixed(2)}` });
    return [
      { text: fitted(measure.title, left - 14), x: 0, y, fill: measure.reproduced ? INK : "#8a4b00", title: measure.title },
      { d: linePath([[left, y], [across(1), y]]), stroke: LINE },
      { d: boxPath(left, y - 7, across(measure.allowed) - left, 14), fill: DISTANCES.allowed.fill },
      ...["real", "blind", "model"].filter((kind) => measure[kind] !== null).map(point),
    ];
  });
  marks.push(...tickLabels(ticksOf(0, 1, 5), across, floor, width), { text: "0 is alike", x: across(0.5), y: floor + 31, anchor: "middle", fill: INK });
  return { marks, height: floor + 40 };
}

function numbersPicture({ name, title, histogram: { edges, real, model, blind } }, width) {
  const action = report.actions.find((one) => name === `bout_length.${one.name}`), height = 190;
  const time = timeUnit(edges.at(-1)), unit = action ? { name: `length (${time.name})`, factor: 1 / time.frames } : MEASURE_UNITS[name];
  const at = edges.map((edge) => edge * (unit?.factor ?? 1));
  const { marks, across, up } = plot({
    width, height, low: at[0], high: at.at(-1), top: 105 * Math.max(...real, ...model), xTitle: unit?.name ?? title, yTitle: `% of ${action ? "bouts" : "frames"}`,
  });
  const stairs = (shares) => shares.flatMap((share, bin) => [bin, bin + 1].map((edge) => [across(at[edge]), up(100 * share)]));
  marks.push(
    { ...RECORDED, d: polygonPath([[across(at[0]), up(0)], ...stairs(real), [across(at.at(-1)), up(0)]]) },
    { ...BLIND, d: linePath(stairs(blind)) }, { ...SIMULATED, d: linePath(stairs(model)) });
  return { marks, height };
}

function categoriesPicture({ name, histogram: { names, real, model, blind } }, width) {
  const most = 6, pitch = 32, factor = name === "switches" ? 1 : 100;
  const shown = [...names.keys()].sort((a, b) => real[b] + model[b] - real[a] - model[a]).slice(0, most);
  const top = factor * Math.max(0, ...shown.flatMap((at) => [real[at], model[at], blind[at]])) || 1;
  const across = (value) => 4 + (value / top) * (width - 14), floor = shown.length * pitch + 2;
  const marks = shown.flatMap((at, row) => {
    const y = row * pitch + 17, tick = (value) => linePath([[across(factor * value), y - 1], [across(factor * value), y + 11]]);
    return [
      { text: fitted(names[at], width - 4), x: 4, y: y - 10, title: names[at] },
      { ...RECORDED, d: boxPath(4, y + 1, across(factor * real[at]) - 4, 8) },
      { ...BLIND, d: tick(blind[at]) }, { ...SIMULATED, d: tick(model[at]) },
    ];
  });
  const text = (factor === 1 ? "per 1,000 frames" : "% of frames") + (names.length > most ? `; top ${most} of ${names.length}` : "");
  marks.push(...tickLabels(ticksOf(0, top, 5), across, floor, width), { text, x: width / 2, y: floor + 31, anchor: "middle", fill: INK });
  return { marks, height: floor + 40 };
}

function gridPicture({ histogram: { edges, y_edges: levels, real, model } }, width) {
  const half = width / 2, world = { box: [edges[0], levels[0], edges.at(-1), levels.at(-1)], yUp: yUp() };
  const view = new View(world, half, half, 4), darkest = Math.max(...real, ...model), columns = edges.length - 1;
  const marks = [["recorded", real], ["simulated", model]].flatMap(([text, shares], side) => {
    const patch = (left, low, right, high) => polygonPath([[left, low], [right, low], [right, high], [left, high]]
      .map((corner) => view.toScreen(...corner)).map(([x, y]) => [x + side * half, y]));
    const cell = (share, at) => {
      const [column, row] = [at % columns, Math.floor(at / columns)];
      return { d: patch(edges[column], levels[row], edges[column + 1], levels[row + 1]), fill: INK, opacity: 0.9 * Math.sqrt(share / darkest), title: percent(share) };
    };
    return [...shares.map(cell), { d: patch(...world.box), stroke: WALL }, { text, x: (side + 0.5) * half, y: half + 10, anchor: "middle", fill: INK }];
  });
  marks.push({ text: "darker where more time is spent", x: half, y: half + 30, anchor: "middle" });
  return { marks, height: half + 40 };
}

const HISTOGRAMS = { numbers: numbersPicture, categories: categoriesPicture, grid: gridPicture };
