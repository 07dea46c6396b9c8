
// One recording's frames, fetched a window at a time as they come into view.

const WINDOWS_KEPT = 48;

class Frames {
  /** `fetchWindow({first, last})` gives a promise of the server's answer. */
  constructor(outline, fetchWindow, onArrival) {
    Object.assign(this, { outline, fetchWindow, onArrival, windows: new Map() });
  }

  /** Null until it has arrived. Only `prepare` sends for windows. */
  windowAt(frame) {
    return this.windows.get(Math.floor(frame / this.outline.window)) ?? null;
  }

  prepare(from, to) {
    const { window: size, first, last } = this.outline;
    const [lowest, highest] = [Math.max(from, first), Math.min(to, last)].map((frame) => Math.floor(frame / size));
    for (let index = lowest; index <= highest; index++) {
      if (this.windows.has(index)) continue;
      this.windows.set(index, null);
      this.fetchWindow({ first: index * size, last: (index + 1) * size - 1 }).then((answer) => {
        this.windows.set(index, this.unpacked(answer));
        this.onArrival();
      }, () => this.windows.delete(index));
    }
    for (const index of this.windows.keys()) {
      if (this.windows.size > WINDOWS_KEPT && (index < lowest || index > highest)) this.windows.delete(index);
    }
  }

  unpacked({ agents, objects }) {
    const indexed = agents.map((columns) => [columns.id, { columns, rows: new Map(columns.frame.map((frame, row) => [frame, row])) }]);
    return { agents: new Map(indexed), objects: Map.groupBy(objects, ({ frame }) => frame) };
  }

  /** NaN where the agent was not seen. */
  value(id, column, frame) {
    const agent = this.windowAt(frame)?.agents.get(id);
    return agent?.columns[column]?.[agent.rows.get(frame)] ?? NaN;
  }

  place(id, frame) {
    return { x: this.value(id, "x", frame), y: this.value(id, "y", frame) };
  }

  /** The step from this frame to the next: its length and direction. */
  step(id, frame) {
    const [here, next] = [this.place(id, frame), this.place(id, frame + 1)];
    const length = Math.hypot(next.x - here.x, next.y - here.y);
    return { length, direction: length ? Math.atan2(next.y - here.y, next.x - here.x) : NaN };
  }

  /** The tracked heading or, without one, the direction of the step that ended here. */
  heading(id, frame) {
    const tracked = this.value(id, "heading", frame);
    return Number.isFinite(tracked) ? tracked : this.step(id, frame - 1).direction;
  }

  turn(id, frame) {
    const change = this.heading(id, frame + 1) - this.heading(id, frame);
    return Math.atan2(Math.sin(change), Math.cos(change));
  }
}

/** Bouts by agent, from rows of [id, start, end, action]. */
class BoutIndex {
  constructor(rows = []) {
    const bouts = rows.map(([agent, start, end, action]) => ({ agent, start, end, action }));
    this.all = bouts.sort((one, other) => one.start - other.start);
    this.byAgent = Map.groupBy(this.all, ({ agent }) => agent);
  }

  between(agent, from, to) {
    return (this.byAgent.get(agent) ?? []).filter(({ start, end }) => start <= to && end >= from);
  }

  at(agent, frame) {
    return this.between(agent, frame, frame)[0];
  }
}

const framesFrom = (from, to) => Array.from({ length: Math.max(to - from + 1, 0) }, (_, offset) => from + offset);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
