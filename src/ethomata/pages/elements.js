"use strict";
// Build the page's elements. Strings become text nodes, so a user's names can never be markup.

/** element("button", {className: "primary", onclick}, "Play"). Children may be nested lists, or null. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter((child) => child !== null));
  return made;
}

function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

/** Three significant digits, or all the digits of a whole part. */
function numeral(value) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(1).replace(".0e", "e");
  const digits = size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return (value || 0).toLocaleString("en", digits).replace("-", "−");
}
