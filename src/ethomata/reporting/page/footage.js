"use strict";
// One side of a clip, as footage.py packed it. Frames are counted from the clip's start.

// A trail is shorter the more agents there are.
const LONGEST_TRAIL = 150, SHORTEST_TRAIL = 15, ALL_TRAILS = 300;
// As in firing.py.
const FROM_THE_START = -1;

const unpackedAll = (columns) => Object.fromEntries(Object.entries(columns).map(([name, one]) => [name, unpacked(one)]));

class Footage {
  constructor({ sides, frames, view, objects }, side) {
    const { ids, values } = sides[side], world = view && { ...report.world, ...view };
    Object.assign(this, { ids, world, frames, values: unpackedAll(values), objects: objects && unpackedAll(objects[side]) });
    this.strays = world?.outline.length === 0 && ["x", "y"].some((axis, at) => {
      const [least, most] = extent(this.values[axis]), [low, high] = [world.box[at], world.box[at + 2]];
      return Math.max(low - least, most - high) > (high - low) / 50;
    });
  }

  /** With no walls, simulated agents leave the recording's view. It then keeps its scale and follows one. */
  worldAt(id, frame) {
    if (!this.strays) return this.world;
    const { box } = this.world, shift = ["x", "y"].map((axis, at) => {
      const track = this.track(axis, id), now = track[frame], reach = 0.45 * (box[at + 2] - box[at]);
      const around = track.slice(Math.max(frame - LONGEST_TRAIL, 0), frame + LONGEST_TRAIL / 2);
      const middle = around.reduce((sum, value) => sum + value, 0) / around.length;
      return Math.min(Math.max(middle, now - reach), now + reach) - (box[at] + box[at + 2]) / 2 || 0;
    });
    return { ...this.world, box: box.map((edge, at) => edge + shift[at % 2]) };
  }

  /** One agent's values, frame by frame. Empty for an agent who is not on this side. */
  track(name, id) {
    const first = this.ids.indexOf(id) * this.frames;
    return first < 0 ? [] : this.values[name].subarray(first, first + this.frames);
  }

  bouts(id) {
    return runsOf(this.track("action", id)).map(([start, end, action]) => ({ start, end, colour: colourOf(action) }));
  }

  /** The agent's state, its action, the rule that brought it there and `since` when; or null if it is unseen. */
  doing(id, frame) {
    const states = this.track("state", id), state = states[frame];
    if (!Number.isFinite(state)) return null;
    let since = frame;
    while (states[since - 1] === state) since--;
    const switchSeen = Number.isFinite(states[since - 1]);
    return { state, action: this.track("action", id)[frame], rule: this.track("rule", id)[frame], since: switchSeen ? since : null };
  }

  agentsAt(frame) {
    const { x, y, heading, carrying, action } = this.values;
    const length = Math.min(frame + 1, LONGEST_TRAIL, SHORTEST_TRAIL + Math.floor(ALL_TRAILS / this.ids.length));
    return this.ids.map((id, agent) => {
      const now = agent * this.frames + frame, point = (at) => ({ x: x[at], y: y[at], colour: colourOf(action[at]) });
      const trail = Array.from({ length }, (_, step) => point(now - length + 1 + step));
      return { id, ...point(now), heading: heading[now], carrying: carrying[now] === 1, trail };
    });
  }

  objectsAt(frame) {
    const { kind, x, y, start, end } = this.objects, lying = [];
    for (let at = 0; at < kind.length; at++) {
      if (start[at] <= frame && frame <= end[at]) lying.push({ x: x[at], y: y[at], kind: kind[at] });
    }
    return lying;
  }
}
