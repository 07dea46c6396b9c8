"use strict";
// A card for each action: a sample of its bouts drawn over one another, and examples to play.

const SKETCH_HEIGHT = 190, SKETCH_LANE = 50, SKETCH_LANES = 4;

function showActions(player) {
  const sketches = report.portraits.map((portrait) => portrait.sketches.map((lines) => lines.map(unpacked)));
  const total = report.portraits.reduce((sum, { frames }) => sum + frames, 0);
  const lanes = tellingLanes(sketches);
  const cards = report.actions.map(({ name, colour, description }, action) => {
    const { frames, bouts, lengths, examples } = report.portraits[action], heading = named(name, colour);
    if (!bouts) return titledCard(heading, paragraph("soft small", "Not seen in these recordings."), paragraph("small", description));
    const draw = (width) => (report.spatial ? pathsPicture(sketches[action], colour, width) : lanesPicture(sketches[action], lanes[action], colour, width));
    const card = figure(name, draw, { heading });
    const usual = bouts < 4 ? "" : ` Half of them last ${[...new Set(lengths.map(duration))].join(" to ")}.`;
    const button = ({ clip, start, frames: length }, at) => element("button", {
      className: "example", title: `${clip.recording}, ${clip.focus}, at ${moment(start)} for ${duration(length)}`,
      onclick: () => player.jumpTo(clip),
    }, `${at + 1}`);
    card.append(
      element("div", { className: "row small examples" }, element("span", { className: "soft" }, "Play example"), examples.map(button)),
      paragraph("small", `${percent(frames / total)} of the time here, in ${counted(bouts, "bout")}.${usual}`),
      paragraph("soft small", unbroken(description)));
    return card;
  });
  const lead = report.spatial
    ? "The beginnings of bouts picked at random, each turned to start at the dot and face up. The bar gives the scale."
    : "The beginnings of bouts picked at random, on the channels that most set the action apart. A channel always has the same scale, given at its right.";
  byId("actions").append(paragraph("lead", lead), ...cardGrid(cards, 16, "actions"));
}

/** For each action, the channels on which its mean bout lies farthest from the mean of all values. */
function tellingLanes(sketches) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const lanes = report.channels.map(({ name, levels }, channel) => {
    const byAction = sketches.map((bouts) => bouts.map((lines) => [...lines[channel]]));
    const all = byAction.flat(2).filter(Number.isFinite), centre = mean(all), usual = mean(all.map((value) => (value - centre) ** 2));
    const apart = byAction.map((bouts) => {
      const means = [], meanAt = (at) => (means[at] ??= mean(bouts.map((values) => values[at]).filter(Number.isFinite)));
      return mean(bouts.flatMap((values) => values.map((_, at) => (meanAt(at) - centre) ** 2)).filter(Number.isFinite)) / usual || 0;
    });
    return { name, levels, channel, range: extent(all), apart };
  });
  return sketches.map((_, action) => [...lanes].sort((a, b) => b.apart[action] - a.apart[action]).slice(0, SKETCH_LANES));
}

/** Lines of a pale colour get a dark rim, or they would be lost on white. */
function sketchMarks(lines, colour) {
  const [red, green] = [1, 3].map((at) => parseInt(colour.slice(at, at + 2), 16)), paths = lines.map(linePath);
  const rim = red + 2 * green > 555 ? [{ d: paths.join(""), stroke: INK, width: 2.6, opacity: 0.5 }] : [];
  return [...rim, ...paths.map((d) => ({ d, stroke: colour, width: 1.4, opacity: rim.length ? 1 : 0.7 }))];
}

function pathsPicture(paths, colour, width) {
  // A turn from +x towards +y is to the left where y points up, and to the right where it points down.
  const hand = yUp() ? -1 : 1;
  const turned = paths.map(([ahead, aside]) => Array.from(ahead, (y, at) => [hand * aside[at], y]));
  const [[left, right], [low, high]] = [0, 1].map((axis) => extent(turned.flat().map((point) => point[axis])));
  const pad = Math.max(right - left, high - low) / 50 || 1;
  const view = new View({ box: [left - pad, low - pad, right + pad, high + pad], yUp: true }, width, SKETCH_HEIGHT - 16, 4);
  const marks = sketchMarks(turned.map((path) => path.map((point) => view.toScreen(...point))), colour);
  marks.push({ d: circlePath(...view.toScreen(0, 0), 3), fill: INK }, ...scaleBar(view.scale, 1, SKETCH_HEIGHT - 8));
  return { marks, height: SKETCH_HEIGHT };
}

function lanesPicture(bouts, lanes, colour, width) {
  const longest = Math.max(...bouts.map(([values]) => values.length), 2), height = lanes.length * SKETCH_LANE;
  const marks = lanes.flatMap(({ name, levels, channel, range: [low, high] }, lane) => {
    const scale = fitted([low, high].map((value) => levels?.[value] ?? numeral(value)).join(" to "), width / 2);
    const top = lane * SKETCH_LANE + 15, tall = SKETCH_LANE - 18;
    const point = (value, at) => [1 + (at / (longest - 1)) * (width - 2), top + 1 + (tall - 2) * (1 - (value - low) / (high - low || 1))];
    return [
      { text: fitted(name, width - textWidth(scale) - 10), x: 0, y: top - 8, fill: INK, title: name },
      { text: scale, x: width, y: top - 8, anchor: "end" },
      { d: boxPath(0, top, width, tall), fill: "#f5f6f6" },
      ...sketchMarks(bouts.map((lines) => Array.from(lines[channel], point)), colour),
    ];
  });
  marks.push({ text: "0", x: 0, y: height + 7 }, { text: duration(longest), x: width, y: height + 7, anchor: "end" });
  return { marks, height: height + 16 };
}
