"use strict";
// The data's quality, and what made the model and the page.

function showQuality() {
  const { recordings, totals } = report;
  const cards = recordings.map(({ name, format, agents, frames, lost, mended, notes }) => {
    const changes = Object.entries(mended).filter(([, count]) => count).map(([what, count]) => [what, numeral(count)]);
    return titledCard(name,
      paragraph("soft small", `${format}: ${counted(agents, "agent")}, ${counted(frames, "frame")}`),
      element("div", { className: "small" }, definitions([["lost frames", percent(lost)], ...changes])),
      notes.map((note) => paragraph("small", `${note}.`)));
  });
  byId("quality").append(...cardGrid(cards, 8, "recordings"));
  if (recordings.length < totals.recordings) {
    byId("quality").append(paragraph("lead", `These are the first ${recordings.length}. `, element("code", {}, "ethomata check"), " tells of all."));
  }
}

function showOrigin() {
  const { training, origin } = report, command = (text) => element("pre", {}, element("code", {}, text));
  const making = ({ version, seed, call }) => [call ? command(call) : null, `ethomata ${version}, seed ${seed}`];
  byId("origin").append(element("div", { className: "card" }, definitions([
    ["The model", [making(training), `; learned from ${counted(training.frames, "frame")}, ${numeral(training.labelled)} of them labelled`]],
    ["This page", making(origin)],
  ])));
}
