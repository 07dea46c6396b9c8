
// Draw the arena, an obstacle or a place on the whole view, by clicking its points.

const SHAPES = {
  rectangle: { points: 2, hint: "Click two opposite corners." },
  circle: { points: 3, hint: "Click three points on the rim." },
  polygon: { points: Infinity, hint: "Click each corner, then press Enter." },
  point: { points: 1, hint: "Click the place." },
};

/** Null for points in a line. */
function circleThrough([[ax, ay], [bx, by], [cx, cy]]) {
  const [ux, uy, vx, vy] = [bx - ax, by - ay, cx - ax, cy - ay], twiceArea = 2 * (ux * vy - uy * vx);
  const x = (vy * (ux * ux + uy * uy) - uy * (vx * vx + vy * vy)) / twiceArea;
  const y = (ux * (vx * vx + vy * vy) - vx * (ux * ux + uy * uy)) / twiceArea;
  return Number.isFinite(x + y) ? { at: [ax + x, ay + y], radius: Math.hypot(x, y) } : null;
}

class Pen {
  constructor(desk, arena) {
    Object.assign(this, { desk, arena, tool: null, points: [], hover: null });
    const { canvas } = arena, pixelsFrom = (point, event) => {
      const [x, y] = arena.pointAt(event);
      return Math.hypot(x - point[0], y - point[1]) * arena.view.scale;
    };
    byId("tool").onchange = ({ target }) => this.take(target.value);
    canvas.addEventListener("pointermove", (event) => {
      this.hover = arena.pointAt(event);
      if (this.tool) desk.redraw();
    });
    // A press begins a shape and a release adds to it, so that dragging works as well as clicking.
    canvas.addEventListener("pointerdown", (event) => this.tool && !this.points.length && this.points.push(arena.pointAt(event)));
    canvas.addEventListener("pointerup", (event) => {
      if (!this.tool || !this.points.length) return;
      const closes = this.points.length > 2 && pixelsFrom(this.points[0], event) < 8;
      if (!closes && pixelsFrom(this.points.at(-1), event) > 4) this.points.push(arena.pointAt(event));
      if (closes || this.points.length >= SHAPES[this.tool.shape].points) this.finish();
      desk.redraw();
    });
  }

  get hint() {
    return `${SHAPES[this.tool.shape].hint} It goes into ${this.desk.files.studyFile}. Esc cancels.`;
  }

  /** A choice of the menu, such as "arena circle", or "" to put the pen down. */
  take(choice) {
    const [what, shape] = choice.split(" ");
    Object.assign(this, { tool: choice ? { what, shape } : null, points: [] });
    byId("tool").value = choice;
    this.arena.canvas.classList.toggle("drawing", Boolean(choice));
    this.desk.redraw();
  }

  async finish() {
    const { tool: { what, shape }, points, desk } = this;
    if (points.length < Math.min(SHAPES[shape].points, 3)) return;
    // No more digits than a click can mean.
    const digits = clamp(Math.ceil(Math.log10(this.arena.view.scale)), 0, 20);
    const rounded = (_, value) => (typeof value === "number" ? Number(value.toFixed(digits)) : value);
    const keysOf = {
      rectangle: () => ({ rectangle: [Math.min, Math.max].flatMap((most) => [0, 1].map((axis) => most(points[0][axis], points[1][axis]))) }),
      circle: () => ({ circle: circleThrough(points) }),
      polygon: () => ({ polygon: points }),
      point: () => ({ at: points[0] }),
    };
    const keys = JSON.parse(JSON.stringify(keysOf[shape](), rounded));
    this.take("");
    if (keys.circle === null) return notify("Those points lie in a line. Click three that are far apart on the rim.", true);
    const name = what === "place" ? await askName("Name of the place", desk.state.world.places.map((place) => place.name)) : "";
    if (name !== null && await desk.change("draw", { drawing: { what, keys, name }, recording: desk.number })) notify(`Drawn into ${desk.files.studyFile}.`);
  }

  marks(view) {
    if (!this.tool) return [];
    const points = [...this.points, ...(this.hover ? [this.hover] : [])].map((point) => view.toScreen(...point));
    const { shape } = this.tool, circle = shape === "circle" && points.length === 3 && circleThrough(points);
    let d = polygonPath(points);
    if (circle) d = circlePath(...circle.at, circle.radius);
    if (shape === "rectangle" && points.length === 2) d = boxPath(...points[0], points[1][0] - points[0][0], points[1][1] - points[0][1]);
    return [
      { d, stroke: WHITE, width: 4, opacity: 0.7 },
      { d, stroke: SELECTED, width: 2 },
      ...points.map((point) => ({ d: circlePath(...point, 3.5), fill: SELECTED, stroke: WHITE })),
    ];
  }
}
