
// The chosen agent over time: its labels, the model's guesses and its movement; and the whole recording below.

const SELECTED = "#1f4e79", GUTTER = 56, RULER = 18, LANE_GAP = 4, TRACK = "#f3f4f4";
const MOST_WINDOWS_IN_VIEW = 12;

/** Minutes and seconds, or the frame's number where there is no frame rate to speak of. */
function timeWords(frame, fps, digits = 0) {
  if (!(fps >= 1)) return frame.toLocaleString("en");
  const seconds = Number(Math.abs(frame / fps).toFixed(digits));
  return `${frame < 0 ? "−" : ""}${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

class Timeline {
  constructor(desk) {
    Object.assign(this, { desk, canvas: byId("timeline"), from: 0, span: 300, pressed: null });
    const { canvas } = this;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.pressed = { frame: this.frameAt(event), x: event.clientX };
      desk.clock.play(false);
      desk.clock.seek(this.pressed.frame);
    };
    canvas.onpointermove = (event) => {
      if (!this.pressed || Math.abs(event.clientX - this.pressed.x) < 4) return;
      desk.marking.select(this.pressed.frame, this.frameAt(event));
      desk.clock.seek(this.frameAt(event));
    };
    canvas.onlostpointercapture = () => (this.pressed = null);
    canvas.ondblclick = () => desk.marking.selectBout();
    canvas.addEventListener("wheel", (event) => this.zoom(event.deltaY > 0 ? 1.25 : 0.8), { passive: true });
    byId("scrub").oninput = ({ target }) => desk.clock.seek(Number(target.value));
    new ResizeObserver(() => desk.redraw()).observe(canvas.parentElement);
  }

  get to() {
    return this.from + this.span - 1;
  }

  frameAt(event) {
    const share = (pointerOn(this.canvas, event)[0] - GUTTER) / (this.canvas.clientWidth - GUTTER);
    return clamp(Math.floor(this.from + share * this.span), this.from, this.to);
  }

  zoom(factor, span = this.span) {
    const { outline, clock } = this.desk, share = (clock.frame - this.from) / this.span;
    const most = Math.min(outline.last - outline.first + 1, MOST_WINDOWS_IN_VIEW * outline.window);
    this.span = clamp(Math.round(span * factor), 20, most);
    this.show(clock.frame, share);
  }

  /** Put a frame this share of the way across. */
  show(frame, share = 0.5) {
    const { first, last } = this.desk.outline;
    this.from = clamp(Math.round(frame - share * this.span), first, last + 1 - this.span);
    this.desk.redraw();
  }

  /** Scroll with the playhead near the edges, and jump to it when it is elsewhere. */
  keepInView(frame) {
    const share = (frame - this.from) / this.span, { first, last } = this.desk.outline;
    const wanted = share < -0.1 || share > 1.1 ? 0.5 : clamp(share, 0.1, 0.8);
    if (!this.pressed && wanted !== share) this.from = clamp(Math.round(frame - wanted * this.span), first, last + 1 - this.span);
  }

  draw() {
    const { desk, canvas, from, to } = this, { frames, agent } = desk, width = canvas.clientWidth;
    const across = (frame) => GUTTER + clamp((frame - from) / this.span, 0, 1) * (width - GUTTER);
    const trace = (valueAt) => (top, height) => this.traceMarks(framesFrom(from, to).map(valueAt), across, top, height);
    const lanes = [
      ["labels", 28, (top, height) => this.boutMarks(desk.bouts.between(agent, from, to), across, top, height)],
      ["model", 12, (top, height) => this.boutMarks(desk.guesses.between(agent, from, to), across, top, height)],
    ];
    if (!desk.outline.channels) {
      // Both scales are fixed, so that a shape means the same anywhere. That of turns magnifies the slight ones.
      lanes.push(["speed", 30, trace((frame) => frames.step(agent, frame).length / (1.2 * desk.outline.fastStep || 1))]);
      lanes.push(["turn", 30, trace((frame) => 0.5 + Math.asinh(frames.turn(agent, frame) / 0.1) / 7)]);
    }
    const marks = this.rulerMarks(across, width);
    let top = RULER;
    for (const [name, height, content] of lanes) {
      marks.push({ text: name, x: 0, y: top + height / 2 }, { d: boxPath(GUTTER, top, width - GUTTER, height), fill: TRACK }, ...content(top, height));
      top += height + LANE_GAP;
    }
    const { stretch } = desk.marking, now = across(desk.clock.frame + 0.5);
    if (stretch && stretch.start <= to && stretch.end >= from) {
      const d = boxPath(across(stretch.start), RULER - 1, across(stretch.end + 1) - across(stretch.start), top - RULER - 2);
      marks.push({ d, fill: SELECTED, opacity: 0.12 }, { d, stroke: SELECTED, width: 1.5 });
    }
    marks.push({ d: linePath([[now, RULER - 3], [now, top]]), stroke: INK, width: 1.5 });
    canvas.style.height = `${top}px`;
    paint(canvas, marks);
    this.drawStrip();
  }

  rulerMarks(across, width) {
    const { fps } = this.desk.outline, unit = fps >= 1 ? fps : 1, least = (70 * this.span) / (width - GUTTER) / unit;
    const steps = fps >= 1 ? [0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600] : [1, 5, 10, 20, 50, 100, 200, 500, 1000, 2000];
    const step = steps.find((one) => one >= least) ?? Math.ceil(least);
    return framesFrom(Math.ceil(this.from / unit / step), Math.floor(this.to / unit / step)).flatMap((count) => {
      const frame = count * step * unit, x = across(frame), text = timeWords(frame, fps, step < 1 ? 1 : 0);
      const tick = { d: linePath([[x, 2], [x, RULER]]), stroke: LINE };
      return x + 4 + textWidth(text) < width ? [tick, { text, x: x + 4, y: 8 }] : [tick];
    });
  }

  boutMarks(bouts, across, top, height) {
    return bouts.flatMap(({ start, end, action }) => {
      const left = across(start), width = across(end + 1) - left, named = height > 20;
      const box = { d: boxPath(left, top, Math.max(width, 1), height), fill: this.desk.colourOf(action), opacity: named ? 1 : 0.6 };
      if (!named || width < 36) return [box];
      return [box, { text: fitted(action, width - 10), x: left + 5, y: top + height / 2, fill: this.desk.actions.get(action)?.ink }];
    });
  }

  /** Of values from 0 at the lane's bottom to 1 at its top. */
  traceMarks(values, across, top, height) {
    const up = (value) => top + 1 + (height - 2) * (1 - clamp(value, 0, 1));
    return [{ d: linePath(values.map((value, offset) => [across(this.from + offset + 0.5), up(value)])), stroke: SOFT }];
  }

  /** Every agent's labels over the whole recording, a row each. */
  drawStrip() {
    const { desk } = this, { first, last, agents } = desk.outline, canvas = byId("strip");
    const { clientWidth: width, clientHeight: height } = canvas, across = (frame) => ((frame - first) / (last + 1 - first)) * width;
    if (this.strip?.bouts !== desk.bouts || this.strip.width !== width) {
      const rows = new Map(agents.map(({ name }, row) => [name, row])), thick = Math.max((height - 4) / agents.length, 3);
      const box = ({ agent, start, end }) => boxPath(across(start), 2 + (rows.get(agent) * (height - 4 - thick)) / Math.max(agents.length - 1, 1), Math.max(across(end + 1) - across(start), 3), thick);
      const marks = [...Map.groupBy(desk.bouts.all, ({ action }) => action)].map(([action, bouts]) => ({ d: bouts.map(box).join(""), fill: desk.colourOf(action) }));
      this.strip = { bouts: desk.bouts, width, marks };
    }
    const inView = boxPath(across(this.from) + 0.5, 0.5, Math.max(across(this.to + 1) - across(this.from) - 1, 2), height - 1);
    paint(canvas, [{ d: boxPath(0, 0, width, height), fill: TRACK }, ...this.strip.marks, { d: inView, stroke: INK }]);
    Object.assign(byId("scrub"), { min: first, max: last }).value = desk.clock.frame;
  }
}
