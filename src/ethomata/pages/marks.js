"use strict";
// A picture is a list of marks in CSS pixels, which can be painted on a canvas or turned into SVG.
// A shape is {d, fill, stroke, width, opacity, dash, title}, where d is SVG path data.
// A label is {text, x, y, fill, anchor, weight, title}, where y is the middle of its line.

const INK = "#1d2329", SOFT = "#5b6570", LINE = "#dde1e4", WHITE = "#ffffff";
const FONT_SIZE = 12, FONT_FAMILY = "Helvetica, Arial, sans-serif";
const ruler = document.createElement("canvas").getContext("2d");

const fontOf = (weight = 400) => `${weight} ${FONT_SIZE}px ${FONT_FAMILY}`;
const tenths = (value) => Math.round(value * 10) / 10;

/** Through [x, y] points. The line is broken wherever a point is missing. */
function linePath(points) {
  let d = "", joined = false;
  for (const [x, y] of points) {
    const known = Number.isFinite(x + y);
    if (known) d += `${joined ? "L" : "M"}${tenths(x)} ${tenths(y)}`;
    joined = known;
  }
  return d;
}

const polygonPath = (points) => `${linePath(points)}Z`;
const boxPath = (x, y, width, height) => `M${x.toFixed(2)} ${tenths(y)}h${width.toFixed(2)}v${tenths(height)}h${(-width).toFixed(2)}Z`;

function circlePath(x, y, radius) {
  const r = tenths(radius);
  return `M${tenths(x - r)} ${tenths(y)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0Z`;
}

function textWidth(text, weight) {
  ruler.font = fontOf(weight);
  return ruler.measureText(text).width;
}

/** The text, with its middle left out if it is wider than `room`. Names often differ only at their ends. */
function fitted(text, room, weight) {
  if (textWidth(text, weight) <= room) return text;
  const letters = [...text];
  for (let kept = Math.min(letters.length >> 1, Math.floor(room / 6)); kept > 0; kept--) {
    const short = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
    if (textWidth(short, weight) <= room) return short;
  }
  return "…";
}

/** Paint at the canvas's CSS size and the screen's sharpness. `beneath(context)` may paint first. */
function paint(canvas, marks, beneath = null) {
  const ratio = devicePixelRatio, context = canvas.getContext("2d");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * ratio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.reset();
  context.scale(ratio, ratio);
  if (beneath) beneath(context);
  Object.assign(context, { lineJoin: "round", lineCap: "round", textBaseline: "middle" });
  for (const mark of marks) {
    context.globalAlpha = mark.opacity ?? 1;
    context.fillStyle = mark.fill ?? SOFT;
    if ("text" in mark) {
      context.font = fontOf(mark.weight);
      context.textAlign = mark.anchor === "middle" ? "center" : (mark.anchor ?? "start");
      context.fillText(mark.text, mark.x, mark.y);
      continue;
    }
    const path = new Path2D(mark.d);
    if (mark.fill) context.fill(path);
    if (mark.stroke) {
      Object.assign(context, { strokeStyle: mark.stroke, lineWidth: mark.width ?? 1 });
      context.setLineDash(mark.dash ?? []);
      context.stroke(path);
    }
  }
}

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) if (value !== undefined) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** An <svg> that needs no stylesheet, so it looks the same once saved. */
function svgOf(marks, width, height) {
  const svg = svgElement("svg", {
    width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT_FAMILY, "font-size": FONT_SIZE,
    "stroke-linejoin": "round", "stroke-linecap": "round",
  });
  for (const { d, text, x, y, fill, stroke, width, opacity, dash, anchor, weight, title } of marks) {
    const made = text === undefined
      ? svgElement("path", { d, fill: fill ?? "none", stroke, opacity, "stroke-width": width, "stroke-dasharray": dash })
      : svgElement("text", { x: tenths(x), y: tenths(y + 0.35 * FONT_SIZE), fill: fill ?? SOFT, "text-anchor": anchor, "font-weight": weight }, text);
    if (title) made.append(svgElement("title", {}, title));
    svg.append(made);
  }
  return svg;
}

/** Where a mouse or touch event fell on an element, in CSS pixels. */
function pointerOn(target, event) {
  const { left, top } = target.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}
