"use strict";
// The data's quality, and what made the model and the page.

function showQuality() {
  const { quality, totals } = report;
  const cards = quality.map(({ name, format, agents, frames, rows, missing, gaps, longest_gap, outside_arena, labelled, mended, notes }) => {
    const share = (count) => (count ? `${numeral(count)} (${percent(count / rows)})` : "none");
    const findings = [
      ["missing", share(missing)],
      ["gaps", gaps ? `${numeral(gaps)}, of up to ${duration(longest_gap)}` : "none"],
      ...(outside_arena === null ? [] : [["outside the arena", share(outside_arena)]]),
      ["mended", Object.entries(mended).map(([what, count]) => `${what}: ${numeral(count)}`).join("; ") || "nothing"],
      ["labelled", share(labelled)],
    ];
    return titledCard(name,
      paragraph("soft small", `${counted(agents, "agent")} over ${duration(frames)}; read as ${format}`),
      element("div", { className: "small" }, definitions(findings)),
      notes.map((note) => paragraph("soft small", `Note: ${note}.`)));
  });
  byId("quality").append(...cardGrid(cards, 8, "recordings"));
  if (quality.length < totals.recordings) {
    byId("quality").append(paragraph("lead", `These are the first ${quality.length}. `, element("code", {}, "ethomata check"), " tells of all."));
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
