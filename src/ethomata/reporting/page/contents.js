"use strict";
// What Python put in the page, and the words for its numbers.

const report = JSON.parse(document.getElementById("contents").textContent);

/** The values of a `Packed` from packing.py. */
function unpacked({ low, step, width, codes }) {
  const bytes = atob(codes), missing = 256 ** width - 1, values = new Float64Array(bytes.length / width);
  for (let at = 0; at < values.length; at++) {
    const code = width === 1 ? bytes.charCodeAt(at) : bytes.charCodeAt(2 * at) + 256 * bytes.charCodeAt(2 * at + 1);
    values[at] = code === missing ? NaN : low + step * code;
  }
  return values;
}

/** The [start, end, value] of each run of one known value, both ends included. */
function runsOf(values) {
  const runs = [];
  values.forEach((value, at) => {
    if (value === values[at - 1]) runs.at(-1)[1] = at;
    else if (!Number.isNaN(value)) runs.push([at, at, value]);
  });
  return runs;
}

function extent(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : [0, 1];
}

const colourOf = (action) => report.actions[action]?.colour ?? SOFT;
const yUp = () => report.openings[0].view.yUp;
const actionLegend = () => report.actions.map(({ name, colour }) => ({ name, fill: colour }));
const objectLegend = () => report.world.kinds.map((name, kind) => ({ name, fill: OBJECT, shape: (x, y) => objectMark(x, y, kind).d }));
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
/** Keeps a number and its unit on one line. */
const unbroken = (words) => words.replace(/\d (s|min|h|days|frames?|rad|a frame)\b/g, (whole) => whole.replaceAll(" ", "\u00a0"));

/** Never rounds to none or to all. Ties go to even, as they do in the diagram. */
function percent(share) {
  if (share === null) return "–";
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  const minimumFractionDigits = share > 0 && share < 1 && (share < 0.1 || share > 0.99) ? 1 : 0;
  return share.toLocaleString("en", { style: "percent", minimumFractionDigits, roundingMode: "halfEven" });
}

/** A unit in which this many frames read well: its `name`, and its length in `frames`. */
function timeUnit(frames) {
  if (!report.fps) return { name: "frames", frames: 1 };
  const units = [["days", 86400], ["h", 3600], ["min", 60]];
  const [name, seconds] = units.find(([, length]) => frames / report.fps >= 5 * length) ?? ["s", 1];
  return { name, frames: seconds * report.fps };
}

function duration(frames) {
  const unit = timeUnit(frames), amount = frames / unit.frames;
  if (!report.fps) return counted(frames, "frame");
  return `${numeral(amount < 10 ? Number(amount.toPrecision(2)) : Math.round(amount))}\u00a0${unit.name}`;
}

function moment(frame) {
  return report.fps ? `${(frame / report.fps).toFixed(1)} s` : `frame ${frame}`;
}
