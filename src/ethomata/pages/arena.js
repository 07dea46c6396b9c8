"use strict";
// Draw a world and its agents on a canvas, whose size is set by CSS.

const FLOOR = "#fafaf8", WALL = "#8a939b", OBSTACLE = "#e4e6e8", OBJECT = "#3a424a";

/** Maps the world's `box` ([left, least y, right, greatest y]) into a picture, undistorted and centred. */
class View {
  constructor({ box, yUp }, width, height, margin = 10) {
    const [left, low, right, high] = box;
    this.scale = Math.min((width - 2 * margin) / (right - left), (height - 2 * margin) / (high - low));
    this.flip = yUp ? -1 : 1;
    this.centre = [(left + right) / 2, (low + high) / 2];
    this.middle = [width / 2, height / 2];
  }

  toScreen(x, y) {
    const { centre, middle, scale, flip } = this;
    return [middle[0] + (x - centre[0]) * scale, middle[1] + (y - centre[1]) * scale * flip];
  }

  toWorld(x, y) {
    const { centre, middle, scale, flip } = this;
    return [centre[0] + (x - middle[0]) / scale, centre[1] + ((y - middle[1]) / scale) * flip];
  }
}

/**
 * `world` comes from `world_of` in geometry.py, and may be replaced between draws. A scene has, all optional:
 *   agents    [{id, x, y, heading, colour, carrying, trail}]; a trail is [{x, y, colour}], oldest first
 *   objects   [{x, y, kind}], where kind is an index of world.kinds
 *   chosen    the id of the agent to ring
 *   backdrop  {image, box}: a video or image, and the world's [x, y, x, y] of its top left and bottom right
 *   overlay   further marks, in screen pixels
 * A missing number is NaN or null.
 */
class Arena {
  constructor(canvas, world) {
    Object.assign(this, { canvas, world, scene: {} });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  get view() {
    return new View(this.world, this.canvas.clientWidth, this.canvas.clientHeight);
  }

  /** The world's [x, y] under a mouse or touch event. */
  pointAt(event) {
    return this.view.toWorld(...pointerOn(this.canvas, event));
  }

  /** The agent nearest to an event, or null if none is within `reach` pixels. */
  pick(event, reach = 32) {
    const [x, y] = this.pointAt(event);
    let nearest = null, least = reach / this.view.scale;
    for (const agent of (this.scene.agents ?? []).filter(isPlaced)) {
      const distance = Math.hypot(agent.x - x, agent.y - y);
      if (distance < least) [nearest, least] = [agent, distance];
    }
    return nearest;
  }

  draw(scene = this.scene) {
    this.scene = scene;
    if (!this.canvas.clientWidth) return;
    const { backdrop } = scene;
    paint(this.canvas, this.marks(), backdrop && ((context) => {
      const [left, top] = this.view.toScreen(...backdrop.box.slice(0, 2));
      const [right, bottom] = this.view.toScreen(...backdrop.box.slice(2));
      context.drawImage(backdrop.image, left, top, right - left, bottom - top);
    }));
  }

  marks() {
    const { world, view } = this, { agents = [], objects = [], chosen, backdrop, overlay = [] } = this.scene;
    const size = Math.max(world.radius * view.scale, agents.length > 60 ? 3 : 5);
    return [
      ...groundMarks(world, view, !backdrop),
      ...objects.filter(isPlaced).map(({ x, y, kind = 0 }) => objectMark(...view.toScreen(x, y), kind)),
      ...agents.flatMap((agent) => trailMarks(agent.trail ?? [], view, agent.id === chosen)),
      ...agents.filter(isPlaced).flatMap((agent) => agentMarks(agent, view, size, agent.id === chosen)),
      ...overlay,
    ];
  }
}

const isPlaced = ({ x, y }) => Number.isFinite(x) && Number.isFinite(y);

function groundMarks(world, view, filled) {
  const shape = (corners, fill) => ({
    d: polygonPath(corners.map((corner) => view.toScreen(...corner))), fill: filled ? fill : undefined, stroke: WALL, width: 1.5,
  });
  const marks = world.outline.length ? [shape(world.outline, FLOOR)] : [];
  marks.push(...world.obstacles.map((corners) => shape(corners, OBSTACLE)));
  for (const { name, at, radius } of world.places) {
    const [x, y] = view.toScreen(...at), reach = Math.max(radius * view.scale, 4);
    const [width, height] = view.middle.map((half) => 2 * half);
    const text = fitted(name, width / 3), half = textWidth(text) / 2 + 2;
    marks.push(
      { d: circlePath(x, y, reach), stroke: WALL, dash: radius ? [3, 4] : undefined },
      { text, anchor: "middle", x: Math.min(Math.max(x, half), width - half), y: y + reach + 18 < height ? y + reach + 10 : y - reach - 10 },
    );
  }
  return marks;
}

/** Each kind has a shape of its own: a diamond, a triangle, a pentagon. Colour is kept for actions. */
function objectMark(x, y, kind) {
  const sides = kind === 0 ? 4 : kind === 1 ? 3 : kind + 3;
  const angles = Array.from({ length: sides }, (_, corner) => (2 * Math.PI * corner) / sides);
  return { d: polygonPath(angles.map((angle) => [x + 4 * Math.sin(angle), y - 4 * Math.cos(angle)])), fill: OBJECT };
}

/** In pieces of one colour, fainter with age. */
function trailMarks(trail, view, chosen) {
  const marks = [], longest = Math.ceil(trail.length / 6);
  for (let from = 0, to = 1; to < trail.length; to++) {
    if (to < trail.length - 1 && to - from < longest && trail[to].colour === trail[from].colour) continue;
    const points = trail.slice(from, to + 1).map(({ x, y }) => view.toScreen(x ?? NaN, y ?? NaN));
    marks.push({ d: linePath(points), stroke: trail[from].colour, width: chosen ? 2.5 : 1.5, opacity: (0.8 * to) / trail.length });
    from = to;
  }
  return marks;
}

/** A drop that points along the heading, or a disc where there is none. */
function agentMarks(agent, view, size, chosen) {
  const [x, y] = view.toScreen(agent.x, agent.y), facing = Number.isFinite(agent.heading);
  const at = (angle, far) => [x + far * Math.cos(agent.heading + angle), y + far * Math.sin(agent.heading + angle) * view.flip];
  const back = Array.from({ length: 13 }, (_, step) => at(1 + (step * (2 * Math.PI - 2)) / 12, size));
  const d = facing ? polygonPath([at(0, 1.9 * size), ...back]) : circlePath(x, y, size);
  const marks = [{ d, fill: agent.colour, stroke: WHITE }];
  if (agent.carrying) marks.push(objectMark(...(facing ? at(0, 1.9 * size) : [x, y]), 0));
  if (chosen) marks.push({ d: circlePath(x, y, 1.9 * size + 4), stroke: INK, width: 1.5 });
  return marks;
}
