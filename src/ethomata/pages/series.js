"use strict";
// Draw a log's channels as lanes over time, on a canvas whose width is set by CSS.

const LANE_HEIGHT = 52, LANE_HEADING = 18;

/**
 * A scene has:
 *   channels  [{name, values, low, high, levels}]; a category's values are indices of its `levels`
 *   first     the frame of values[0]
 *   from, to  the frames at the left and right edges
 *   bouts     optional [{start, end, colour}], in frames with both ends included, to tint the lanes
 *   cursor    optional: the frame to mark, whose values are written out
 * A missing value is NaN or null. Without `low` and `high`, a lane fits what it shows.
 */
class Series {
  constructor(canvas) {
    Object.assign(this, { canvas, scene: null });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** The frame under a mouse or touch event. */
  frameAt(event) {
    const { from, to } = this.scene;
    return Math.round(from + (pointerOn(this.canvas, event)[0] / this.canvas.clientWidth) * (to - from));
  }

  draw(scene = this.scene) {
    this.scene = scene;
    if (!scene || !this.canvas.clientWidth) return;
    this.canvas.style.height = `${scene.channels.length * LANE_HEIGHT}px`;
    paint(this.canvas, this.marks());
  }

  marks() {
    return seriesMarks(this.scene, this.canvas.clientWidth);
  }
}

function seriesMarks({ channels, first, from, to, bouts = [], cursor }, width) {
  const across = (frame) => Math.min(Math.max(((frame - from) / Math.max(to - from, 1)) * width, 0), width);
  const shown = bouts.filter(({ start, end }) => end + 1 >= from && start <= to);
  return channels.flatMap((channel, lane) => {
    const top = lane * LANE_HEIGHT + LANE_HEADING, height = LANE_HEIGHT - LANE_HEADING - 2;
    const skipped = Math.max(Math.ceil(from - first), 0);
    const values = Array.from(channel.values.slice(skipped, Math.max(Math.floor(to - first) + 1, 0)), (value) => value ?? NaN);
    const known = values.filter(Number.isFinite);
    const low = channel.low ?? known.reduce((a, b) => Math.min(a, b), Infinity);
    const high = channel.high ?? known.reduce((a, b) => Math.max(a, b), -Infinity);
    const up = (value) => top + 2 + (height - 4) * (high > low ? 1 - Math.min(Math.max((value - low) / (high - low), 0), 1) : 0.5 + 0 * value);
    const marks = [
      { d: boxPath(0, top, width, height), fill: "#f5f6f6" },
      ...shown.map(({ start, end, colour }) => ({ d: boxPath(across(start), top, across(end + 1) - across(start), height), fill: colour, opacity: 0.28 })),
      { d: linePath(values.map((value, index) => [across(first + skipped + index), up(value)])), stroke: INK, width: 1.2 },
      { text: fitted(channel.name, width * 0.6), x: 0, y: top - 8 },
    ];
    if (cursor === undefined) return marks;
    const now = channel.values[Math.floor(cursor) - first] ?? NaN;
    return [
      ...marks,
      { d: linePath([[across(cursor), top], [across(cursor), top + height]]), stroke: INK, width: 1.5 },
      { text: fitted(channel.levels?.[now] ?? numeral(now), width * 0.35), x: width, y: top - 8, anchor: "end", fill: INK },
    ];
  });
}
