"use strict";
// A card for each action: a sample of its bouts drawn over one another, and examples to play.

const SKETCH_HEIGHT = 190, SKETCH_LANE = 50;

function showActions(player) {
  const sketches = report.portraits.map((portrait) => portrait.sketches.map((lines) => lines.map(unpacked)));
  const total = report.portraits.reduce((sum, { frames }) => sum + frames, 0);
  const lanes = report.channels.slice(0, sketches.flat()[0].length).map(({ name }, lane) =>
    ({ name, range: extent(sketches.flat().flatMap((lines) => extent(lines[lane]))) }));
  const cards = report.actions.map(({ name, colour, description }, action) => {
    const { frames, bouts, lengths, examples } = report.portraits[action], heading = [swatch(colour), name];
    if (!bouts) return titledCard(heading, paragraph("soft small", "Not seen in these recordings."), paragraph("small", description));
    const draw = (width) => (report.spatial ? pathsPicture(sketches[action], colour, width) : lanesPicture(sketches[action], lanes, colour, width));
    const card = figure(name, draw, { heading });
    const spread = lengths[0] < lengths[2] ? ` (the middle half, ${duration(lengths[0])} to ${duration(lengths[2])})` : "";
    const button = ({ clip, start, frames: length }, at) => element("button", {
      className: "example", title: `${clip.recording}, ${clip.focus}, at ${moment(start)} for ${duration(length)}`,
      onclick: () => player.jumpTo(clip),
    }, `${at + 1}`);
    card.append(
      element("div", { className: "row small examples" }, element("span", { className: "soft" }, "Play example"), examples.map(button)),
      paragraph("small", `${percent(frames / total)} of the time, in ${counted(bouts, "bout")}, typically of ${duration(lengths[1])}${spread}.`),
      paragraph("soft small", description));
    return card;
  });
  const lead = report.spatial
    ? "The beginnings of bouts picked at random, each turned to start at the dot and face up. The bar gives the scale."
    : "The beginnings of bouts picked at random, over time. A channel has the same scale for every action.";
  byId("actions").append(paragraph("lead", lead), ...cardGrid(cards, 16, "actions"));
}

function pathsPicture(paths, colour, width) {
  // A turn from +x towards +y is to the left where y points up, and to the right where it points down.
  const hand = yUp() ? -1 : 1;
  const turned = paths.map(([ahead, aside]) => Array.from(ahead, (y, at) => [hand * aside[at], y]));
  const [[left, right], [low, high]] = [0, 1].map((axis) => extent(turned.flat().map((point) => point[axis])));
  const pad = Math.max(right - left, high - low) / 50 || 1;
  const view = new View({ box: [left - pad, low - pad, right + pad, high + pad], yUp: true }, width, SKETCH_HEIGHT - 16, 4);
  const marks = turned.map((path) => ({ d: linePath(path.map((point) => view.toScreen(...point))), stroke: colour, width: 1.5, opacity: 0.7 }));
  marks.push({ d: circlePath(...view.toScreen(0, 0), 3), fill: INK }, ...scaleBar(view.scale, 1, SKETCH_HEIGHT - 8));
  return { marks, height: SKETCH_HEIGHT };
}

function lanesPicture(bouts, lanes, colour, width) {
  const longest = Math.max(...bouts.map(([values]) => values.length), 2), height = lanes.length * SKETCH_LANE;
  const marks = lanes.flatMap(({ name, range: [low, high] }, lane) => {
    const top = lane * SKETCH_LANE + 15, tall = SKETCH_LANE - 18;
    const point = (value, at) => [1 + (at / (longest - 1)) * (width - 2), top + 1 + (tall - 2) * (1 - (value - low) / (high - low || 1))];
    return [
      { text: fitted(name, width), x: 0, y: top - 8, title: name },
      { d: boxPath(0, top, width, tall), fill: "#f5f6f6" },
      ...bouts.map((lines) => ({ d: linePath(Array.from(lines[lane], point)), stroke: colour, width: 1.3, opacity: 0.7 })),
    ];
  });
  marks.push({ text: "0", x: 0, y: height + 7 }, { text: duration(longest), x: width, y: height + 7, anchor: "end" });
  return { marks, height: height + 16 };
}
