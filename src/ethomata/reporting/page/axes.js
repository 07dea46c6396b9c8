"use strict";
// Axes and scale bars.

/** The least of 1, 2 and 5 times a power of ten that is at least `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
}

/** About `count` round values from `low` to `high`, as [value, text]. */
function ticksOf(low, high, count) {
  const step = roundStep((high - low) / count), first = Math.ceil(low / step - 1e-9);
  const digits = { maximumFractionDigits: Math.min(Math.max(-Math.floor(Math.log10(step)), 0), 20) };
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => {
    const value = (first + at) * step || 0;
    return [value, value.toLocaleString("en", digits).replace("-", "−")];
  });
}

/** Labels under an axis at height `y`. One that would touch the last, or leave the picture, is left out. */
function tickLabels(ticks, across, y, width) {
  let free = 0;
  return ticks.flatMap(([value, text]) => {
    const x = across(value), half = textWidth(text) / 2;
    if (x - half < free || x + half > width) return [];
    free = x + half + 8;
    return [{ d: linePath([[x, y], [x, y + 4]]), stroke: WALL }, { text, x, y: y + 13, anchor: "middle" }];
  });
}

/** Axes from 0 to `top` and from `low` to `high`. Gives their marks, and `across` and `up` to place values. */
function plot({ width, height, low, high, top, xTitle, yTitle, xTicks }) {
  if (!(high > low)) [low, high] = [low - 1, high + 1];
  const yTicks = ticksOf(0, top, 5), left = Math.max(...yTicks.map(([, text]) => textWidth(text))) + 8;
  const right = width - 10, ceiling = 26, floor = height - 38;
  const across = (value) => left + ((value - low) / (high - low)) * (right - left);
  const up = (value) => floor - Math.min(value / top, 1) * (floor - ceiling);
  const marks = [
    ...yTicks.flatMap(([value, text]) => [
      { d: linePath([[left, up(value)], [right, up(value)]]), stroke: value ? "#eceef0" : WALL },
      { text, x: left - 6, y: up(value), anchor: "end" },
    ]),
    ...tickLabels(xTicks ?? ticksOf(low, high, 5), across, floor, width),
    { text: fitted(yTitle, width), x: 0, y: 8 },
    { text: fitted(xTitle, right - left), x: (left + right) / 2, y: height - 8, anchor: "middle", fill: INK, title: xTitle },
  ];
  return { marks, across, up };
}

/** A bar of a round length, near `pixels` long, starting at x and y. `scale` is pixels to a unit. */
function scaleBar(scale, x, y, pixels = 30) {
  const length = roundStep(pixels / scale);
  return [
    { d: linePath([[x, y], [x + length * scale, y]]), stroke: SOFT, width: 1.5 },
    { text: numeral(length), x: x + length * scale + 5, y },
  ];
}
