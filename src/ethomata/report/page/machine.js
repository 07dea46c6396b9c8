"use strict";
// The state diagram, and the rules in words.

// Up to these sizes in pixels, a diagram is legible beside the rules, and beside the two arenas.
const BESIDE_RULES = 950, BESIDE_ARENAS = 850;

const stateName = (state) => named(report.states[state].name, colourOf(report.states[state].action));

function showMachine() {
  const drawing = document.querySelector("#machine .drawing"), svg = drawing.firstElementChild;
  const [width, height] = [svg.width, svg.height].map((side) => side.baseVal.value);
  byId("machine").classList.toggle("paired", width <= BESIDE_RULES);
  byId("player").classList.toggle("beside", Math.max(width, height) <= BESIDE_ARENAS);
  drawing.before(element("div", { className: "heading" },
    element("h3", {}, "States and switches"), enlargeButton(drawing), saveButton("state diagram", () => svg)));
  // A trigger that only asks the time is spelled out in its rules.
  const needsMeaning = ({ name, idle }) => idle || report.rules.some(({ words }) => words.startsWith(`when ${name},`));
  const triggers = report.triggers.filter(needsMeaning).map(({ name, source, idle }) =>
    [name, [element("code", {}, source), idle ? element("span", { className: "soft small" }, " explains no switch") : null]]);
  byId("machine").append(titledCard("Rules, in the order in which they are tried",
    element("div", { className: "states" }, report.states.map(stateWithRules)),
    triggers.length ? [element("h3", {}, "Triggers"), definitions(triggers)] : null,
    report.converged ? null : paragraph("warning", "The fit had not converged when it stopped.")));
}

/** A diagram shrinks to fit. Where that makes it hard to read, this shows it at full size, to scroll. */
function enlargeButton(drawing) {
  const button = element("button", { className: "tool" }, "Enlarge");
  button.onclick = () => (button.textContent = drawing.classList.toggle("enlarged") ? "Fit" : "Enlarge");
  const offer = () => (button.hidden = drawing.clientWidth > 0.6 * drawing.firstElementChild.width.baseVal.value);
  new ResizeObserver(() => requestAnimationFrame(offer)).observe(drawing);
  return button;
}

function stateWithRules({ name, share, runs }, state) {
  const rules = report.rules.filter(({ source }) => source === state);
  const notes = [runs.length === 1 && runs[0] === name ? null : `runs ${runs.join(", ")}`, `${percent(share)} of the time`];
  const line = (rule) => element("li", {}, rule.words, " ", element("span", { className: "soft small" }, support(rule)));
  return element("div", {},
    element("strong", {}, stateName(state)), " ", element("span", { className: "soft small" }, notes.filter(Boolean).join(" · ")),
    element("ol", {}, rules.length ? rules.map(line) : element("li", { className: "soft" }, "never seen to end")));
}

function support({ assumed, pinned, count, chances }) {
  if (assumed) return "assumed, against getting stuck";
  const seen = chances ? `${numeral(Math.round(count))} of ${counted(Math.round(chances), "frame")}` : null;
  return [pinned ? "pinned" : null, seen].filter(Boolean).join(" · ");
}

/** A copy of the diagram, and a function that lights up a state and the arrow of a rule in it. */
function liveDiagram() {
  const drawing = document.querySelector("#machine .drawing").cloneNode(true);
  const light = (state, rule) => {
    for (const box of drawing.querySelectorAll(".state")) box.classList.toggle("lit", Number(box.dataset.state) === state);
    for (const arrow of drawing.querySelectorAll(".rule")) {
      arrow.classList.toggle("lit", arrow.dataset.rules.split(" ").includes(String(rule)));
    }
  };
  return { drawing, light };
}
