"use strict";
// The state diagram, and the rules in words.

// Up to these widths in pixels, a diagram is legible in half of the page, and in three fifths of it.
const NARROW_DIAGRAM = 750, MIDDLING_DIAGRAM = 1100;
// Of more rules than this, a state shows only its busiest few, less any with no trigger that fired only so often.
const RULES_AT_ONCE = 24, BUSIEST_RULES = 3, RARE_SWITCHES = 4;

const stateName = (state) => named(report.states[state].name, colourOf(report.states[state].action));

/** A trigger that only asks the time is spelled out in its rules. */
const needsMeaning = ({ name, idle }) => idle || report.rules.some(({ condition }) => condition === `when ${name}`);

/** A state's commonest way out is never rare, or the state would seem to have none. */
function isRare({ source, when, pinned, chances, count }) {
  const busier = report.rules.filter((other) => other.source === source && other.count > count).length;
  return !pinned && chances && busier >= (when === null && count <= RARE_SWITCHES ? 1 : BUSIEST_RULES);
}

/** A rule's words with its target set apart, since a state's name may itself hold commas and numbers. */
const ruleWords = ({ condition, target, pace }) =>
  [`${unbroken(condition)}, go to `, element("span", { className: "target" }, stateName(target)), ` ${unbroken(pace)}`];

function showMachine() {
  const drawing = document.querySelector("#machine .drawing"), svg = drawing.firstElementChild;
  const [width, height] = [svg.width, svg.height].map((side) => side.baseVal.value);
  byId("machine").classList.toggle("paired", width <= MIDDLING_DIAGRAM);
  byId("machine").classList.toggle("uneven", width > NARROW_DIAGRAM);
  // The diagram must be in view with the arenas, so only a wide and flat one goes beneath them.
  byId("player").classList.toggle("beside", width <= MIDDLING_DIAGRAM || height > 0.5 * width);
  drawing.before(element("div", { className: "heading" },
    element("h3", {}, "States and switches"), enlargeButton(drawing), saveButton("state diagram", () => svg)));
  const triggers = report.triggers.filter(needsMeaning).map(({ name, source, idle }) =>
    [breakable(name), [element("code", {}, source), idle ? element("span", { className: "soft small" }, " explains no switch") : null]]);
  const lines = report.rules.map(ruleLine);
  const rare = lines.length > RULES_AT_ONCE ? lines.filter((_, rule) => isRare(report.rules[rule])) : [];
  byId("machine").append(titledCard("Rules, in the order in which they are tried",
    element("div", { className: "states" }, report.states.map((_, state) => stateWithRules(state, lines))),
    hideBehindButton(rare, `Show ${counted(rare.length, "rarer rule")} too`),
    triggers.length ? [element("h3", {}, "Triggers"), definitions(triggers)] : null,
    report.training.frames ? paragraph("soft small", "Shares and counts are of the recordings that it was learned from.") : null,
    report.converged ? null : paragraph("warning", "The fit had not converged when it stopped.")));
}

/** A diagram shrinks to fit. Where that makes it hard to read, this shows it at full size, to scroll. */
function enlargeButton(drawing, changed = () => {}) {
  const button = element("button", { className: "tool" }, "Enlarge");
  button.onclick = () => {
    button.textContent = drawing.classList.toggle("enlarged") ? "Fit" : "Enlarge";
    changed();
  };
  const { viewBox } = drawing.firstElementChild, offer = () => {
    const { width, height } = drawing.getBoundingClientRect();
    const scale = Math.min(width / viewBox.baseVal.width, height / viewBox.baseVal.height);
    button.hidden = scale > 0.85 && !drawing.classList.contains("enlarged");
  };
  new ResizeObserver(() => requestAnimationFrame(offer)).observe(drawing);
  return button;
}

function ruleLine(rule) {
  return element("li", {}, element("span", { className: "words" }, ruleWords(rule)), " ", element("span", { className: "soft small" }, support(rule)));
}

function stateWithRules(state, lines) {
  const { name, share, runs } = report.states[state], own = lines.filter((_, rule) => report.rules[rule].source === state);
  const notes = [runs.length === 1 && runs[0] === name ? null : `runs ${runs.join(", ")}`, `${percent(share)}\u00a0of\u00a0the\u00a0time`];
  return element("div", {},
    element("strong", {}, stateName(state)), " ", element("span", { className: "soft small" }, notes.filter(Boolean).join(" · ")),
    element("ol", {}, own.length ? own : element("li", { className: "soft" }, "never seen to end")));
}

function support({ assumed, pinned, count, chances }) {
  if (assumed) return "assumed, against getting stuck";
  const seen = chances ? `${numeral(Math.round(count))} of ${counted(Math.round(chances), "frame")}` : null;
  return [pinned ? "pinned" : null, seen].filter(Boolean).join(" · ");
}

/** A copy of the diagram, and a function that lights up a state and the arrow of a rule in it. */
function liveDiagram() {
  const drawing = document.querySelector("#machine .drawing").cloneNode(true);
  let shown = null;
  const light = (state, rule) => {
    for (const box of drawing.querySelectorAll(".state")) box.classList.toggle("lit", Number(box.dataset.state) === state);
    for (const arrow of drawing.querySelectorAll(".rule")) {
      arrow.classList.toggle("lit", arrow.dataset.rules.split(" ").includes(String(rule)));
    }
    const lit = drawing.querySelector(".state.lit"), scrolls = drawing.scrollWidth > drawing.clientWidth;
    if (lit && scrolls && state !== shown) {
      const [box, view] = [lit, drawing].map((part) => part.getBoundingClientRect());
      drawing.scrollBy(box.x - view.x + (box.width - view.width) / 2, box.y - view.y + (box.height - view.height) / 2);
    }
    shown = scrolls ? state : null;
  };
  return { drawing, light };
}
