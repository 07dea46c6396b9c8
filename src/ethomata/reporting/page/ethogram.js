"use strict";
// A strip of actions for each agent. Stretches that the player holds are underlined, and open it.

const STRIPS_AT_ONCE = 40, STRIP_PITCH = 22;

function showEthogram(player) {
  const strips = report.ethogram, { agents } = report.totals;
  const rows = strips.flatMap((strip) => {
    const actions = unpacked(strip.actions), cells = actions.length / strip.ids.length;
    return strip.ids.map((id, at) => ({
      ...strip, id, actions: actions.subarray(at * cells, (at + 1) * cells),
      name: strips.length === 1 && strip.ids.length > 1 ? id : strip.ids.length > 1 ? `${strip.recording} · ${id}` : strip.recording,
      clip: report.openings.find((clip) => clip.recording === strip.recording && clip.sides[0].ids.includes(id)),
    }));
  });
  const pages = element("select", { ariaLabel: "Agents", hidden: rows.length <= STRIPS_AT_ONCE });
  setOptions(pages, Array.from({ length: Math.ceil(rows.length / STRIPS_AT_ONCE) }, (_, page) =>
    `${page * STRIPS_AT_ONCE + 1} to ${Math.min((page + 1) * STRIPS_AT_ONCE, rows.length)} of ${counted(agents, "agent")}`));
  const shown = () => rows.slice(pages.value * STRIPS_AT_ONCE).slice(0, STRIPS_AT_ONCE);
  const above = element("div", { className: "row" }, pages, legendOf(actionLegend()));
  const card = figure("Ethogram", (width) => ethogramPicture(shown(), width), { legend: actionLegend(), above });
  pages.onchange = card.redraw;
  card.picture.onclick = (event) => {
    const [x, y] = pointerOn(card.picture, event), row = shown()[Math.floor(y / STRIP_PITCH)];
    const { left, scale } = ethogramPicture(shown(), card.picture.clientWidth), clip = row?.clip;
    const frame = clip && Math.round((x - left) / scale) + row.first - clip.first;
    if (clip && frame >= 0 && frame < clip.frames) player.jumpTo(clip, row.id, frame);
  };
  const cell = Math.max(...strips.map((strip) => strip.cell));
  card.append(paragraph("soft small",
    "Click an underlined stretch to play it. Gaps are frames on which the agent was not seen.",
    cell > 1 ? ` Only the commonest action in each ${duration(cell)} is shown.` : ""));
  byId("ethogram").append(card);
}

function ethogramPicture(rows, width) {
  const left = Math.min(Math.max(...rows.map(({ name }) => textWidth(name))) + 10, 0.3 * width);
  const longest = Math.max(...rows.map(({ frames }) => frames)), scale = (width - left) / longest;
  const marks = rows.flatMap(({ name, actions, cell, frames, first, clip }, at) => {
    const y = at * STRIP_PITCH, shapes = report.actions.map(() => "");
    for (const [start, end, action] of runsOf(actions)) {
      shapes[action] += boxPath(left + start * cell * scale, y + 1, (Math.min((end + 1) * cell, frames) - start * cell) * scale, 15);
    }
    return [
      { text: fitted(name, left - 8), x: 0, y: y + 9, title: name },
      ...shapes.flatMap((d, action) => (d ? [{ d, fill: colourOf(action), title: report.actions[action].name }] : [])),
      ...(clip ? [{ d: boxPath(left + (clip.first - first) * scale, y + 17.5, clip.frames * scale, 1.5), fill: WALL }] : []),
    ];
  });
  const unit = timeUnit(longest), floor = rows.length * STRIP_PITCH + 2;
  const ticks = ticksOf(0, longest / unit.frames, Math.max(width / 110, 4));
  marks.push(
    ...tickLabels(ticks, (time) => left + time * unit.frames * scale, floor, width),
    { text: `time into the recording (${unit.name})`, x: (left + width) / 2, y: floor + 31, anchor: "middle", fill: INK });
  return { marks, height: floor + 40, left, scale };
}
