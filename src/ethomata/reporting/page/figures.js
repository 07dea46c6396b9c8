"use strict";
// Figures that are drawn for the width that they get, and save as SVG; and the page's other repeated parts.

function saveButton(name, makeSvg) {
  const onclick = () => {
    // XML cannot hold control characters, even escaped.
    const source = new XMLSerializer().serializeToString(makeSvg()).replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, " ");
    const href = URL.createObjectURL(new Blob([source], { type: "image/svg+xml" }));
    element("a", { href, download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return element("button", { className: "tool save", title: "Save this figure as SVG", onclick }, "SVG");
}

/** A saved picture stands alone, so it gets its title above and its legend beneath. */
function captioned({ marks, height }, width, title, legend) {
  const margin = 12, above = 24, around = [{ text: fitted(title, width, 600), x: 0, y: 6 - above, fill: INK, weight: 600, title }];
  let x = 0, y = height + 14;
  for (const { name, ...look } of legend) {
    const text = fitted(name, width - 20), room = textWidth(text) + 20;
    if (x && x + room > width) [x, y] = [0, y + 18];
    around.push(keyMark(look, x, y), { text, x: x + 20, y });
    x += room + 14;
  }
  const [wide, high] = [width + 2 * margin, (legend.length ? y + 8 : height) + above + 2 * margin];
  const svg = svgOf([{ d: boxPath(-margin, -above - margin, wide, high), fill: WHITE }, ...marks, ...around], wide, high);
  svg.setAttribute("viewBox", `${-margin} ${-above - margin} ${wide} ${high}`);
  return svg;
}

/** A legend's entry is {name, fill} for an area, {name, stroke, dash} for a line, or {name, shape, ...} for a point. */
function keyMark({ shape, ...look }, x, y) {
  if (shape) return { ...look, d: shape(x + 8, y) };
  return { ...look, d: look.fill ? boxPath(x + 3, y - 5, 11, 11) : linePath([[x + 1, y], [x + 15, y]]) };
}

function legendOf(legend) {
  const entry = ({ name, ...look }) => element("span", { className: "named" }, svgOf([keyMark(look, 0, 6)], 20, 12), name);
  return element("div", { className: "row legend" }, legend.map(entry));
}

/** `draw(width)` gives {marks, height}. The figure's `redraw` draws it again. */
function figure(title, draw, { heading = title, legend = [], above = null } = {}) {
  const picture = element("figure", { role: "img", ariaLabel: title });
  let width = 0;
  const redraw = () => {
    width = picture.clientWidth;
    if (!width) return;
    const { marks, height } = draw(width);
    picture.replaceChildren(svgOf(marks, width, height));
  };
  // Drawing changes the height, which must not happen while the browser reports sizes.
  new ResizeObserver(() => requestAnimationFrame(() => picture.clientWidth !== width && redraw())).observe(picture);
  const save = saveButton(title, () => captioned(draw(width), width, title, legend));
  const top = element("div", { className: "heading" }, element("h3", {}, heading), save);
  return Object.assign(element("div", { className: "card" }, top, above, picture), { picture, redraw });
}

/** The cards in a grid, with all but the first `most` behind a button. */
function cardGrid(cards, most, things) {
  return [element("div", { className: "cards" }, cards), hideBehindButton(cards.slice(most), `Show all ${cards.length} ${things}`)];
}

function hideBehindButton(parts, words) {
  parts.forEach((part) => (part.hidden = true));
  const more = element("button", { className: "more", hidden: !parts.length }, words);
  more.onclick = () => [more, ...parts].forEach((part) => (part.hidden = part === more));
  return more;
}

function tableOf(headings, rows) {
  const line = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("div", { className: "scrolling" }, element("table", {}, line("th", headings), rows.map((row) => line("td", row))));
}

const definitions = (pairs) => element("dl", {}, pairs.map(([term, meaning]) => [element("dt", {}, term), element("dd", {}, meaning)]));
const paragraph = (className, ...words) => element("p", { className }, words);
const titledCard = (title, ...parts) => element("div", { className: "card" }, element("h3", {}, title), parts);
const named = (name, colour) => element("span", { className: "named" }, swatch(colour), element("span", {}, breakable(name)));
const breakable = (name) => name.split(/(?<=_)/).map((part, at) => [at ? element("wbr") : null, part]);
const byId = (id) => document.getElementById(id);

function setOptions(select, names) {
  select.replaceChildren(...names.map((name, at) => element("option", { value: at }, fitted(name, 260))));
}
