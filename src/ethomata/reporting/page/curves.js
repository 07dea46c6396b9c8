"use strict";
// For each rule, the chance of switching against a sense.

function showCurves() {
  const fired = ({ points }) => points.reduce((sum, point) => sum + point[2], 0);
  // A sense that never reaches its threshold is left out, if another shows the rule at work.
  const crosses = ({ answers, thresholds, points }) => (answers ? points.length > 1 : thresholds.some((threshold) =>
    points[0][0] < threshold && (points.at(-1)[0] ?? Infinity) >= threshold));
  const drawable = report.curves.filter(({ points }) => points.length);
  const curves = drawable.filter((curve) => crosses(curve) || !drawable.some((other) => other.rule === curve.rule && crosses(other)));
  // Where not all are shown at first, those with a trigger and the most switches are.
  const untriggered = (curve) => report.rules[curve.rule].when === null;
  if (curves.length > 12) curves.sort((a, b) => untriggered(a) - untriggered(b) || fired(b) - fired(a));
  const cards = curves.map((curve) => {
    const rule = report.rules[curve.rule], { source, target, when, words } = rule;
    const trigger = report.triggers.find(({ name }) => name === when);
    const card = figure(`${report.states[source].name}: ${words}`, (width) => curvePicture(curve, width),
      { heading: [stateName(source), " → ", stateName(target)] });
    card.append(paragraph("small", ruleWords(rule)), trigger && needsMeaning(trigger) ? paragraph("soft small", element("code", {}, trigger.source)) : "");
    return card;
  });
  byId("curves").append(...(cards.length ? cardGrid(cards, 12, "figures") : [paragraph("", "No rule could have fired in these recordings.")]));
}

/** Wilson's 95% interval. */
function chanceInterval(switches, frames) {
  const z = 1.96, middle = (switches + z ** 2 / 2) / (frames + z ** 2);
  const half = (z * Math.sqrt((switches * (frames - switches)) / frames + z ** 2 / 4)) / (frames + z ** 2);
  return [middle - half, middle + half];
}

function curvePicture({ rule, sense, answers, thresholds, intervals, points }, width) {
  const { probability, target } = report.rules[rule], colour = colourOf(report.states[target].action), height = 190;
  const timed = sense === "time_in_state", unit = timed ? timeUnit(points.at(-1)[0]) : { frames: 1 };
  const scaled = (value) => value / unit.frames;
  const reached = [...(timed ? [0] : []), ...points.map(([value]) => value), ...thresholds, ...intervals.flat()];
  let [low, high] = answers ? [-0.4, 1.4] : extent(reached).map(scaled);
  const span = high - low || Math.abs(high) || 1, unseenAt = high + 0.3 * span;
  let xTicks = answers ? [[0, "no"], [1, "yes"]] : ticksOf(low - 0.06 * span, high + 0.06 * span, 5);
  if (points.at(-1)[0] === null) [high, xTicks] = [unseenAt + 0.05 * span, [...xTicks, [unseenAt, "unseen"]]];
  const greatest = Math.max(probability, ...points.map(([, frames, switches]) => switches / frames));
  const top = Math.min(1.5 * greatest, 1) || 1, xTitle = timed ? `time in the state (${unit.name})` : sense;
  const { marks, across, up } = plot({ width, height, low: low - 0.06 * span, high: high + 0.06 * span, top, xTicks, xTitle, yTitle: "chance a frame" });
  const upright = (x, from, to) => linePath([[across(x), up(from)], [across(x), up(to)]]);
  for (const [from, to] of intervals.map((ends) => ends.map(scaled))) {
    marks.push({ d: boxPath(across(from), up(top), across(to) - across(from), up(0) - up(top)), fill: INK, opacity: 0.1, title: "95% interval of the threshold" });
  }
  marks.push(
    { d: linePath([low - 0.06 * span, high + 0.06 * span].map((x) => [across(x), up(probability)])), stroke: SOFT, dash: [1, 3] },
    ...thresholds.map((value) => ({ d: upright(scaled(value), 0, top), stroke: INK, dash: [4, 4] })));
  if (thresholds.length) {
    const text = `threshold ${thresholds.map((value) => (timed ? numeral(scaled(value)) : Number(value.toPrecision(6)))).join(", ")}${timed ? ` ${unit.name}` : ""}`;
    marks.push({ text: fitted(text, width - 105), x: width - 10, y: 8, anchor: "end", fill: INK });
  }
  for (const [value, frames, switches] of points) {
    const x = value === null ? unseenAt : scaled(value), title = `${numeral(switches)} of ${counted(frames, "frame")}`;
    marks.push(
      { d: upright(x, ...chanceInterval(switches, frames)), stroke: colour, width: 1.5, opacity: 0.5 },
      { d: circlePath(across(x), up(switches / frames), 3.5), fill: colour, stroke: WHITE, width: 0.7, title });
  }
  return { marks, height };
}
