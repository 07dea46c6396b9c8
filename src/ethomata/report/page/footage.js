"use strict";
// One side of a clip, as footage.py packed it. Frames are counted from the clip's start.

const TRAIL_FRAMES = 60;
// As in firing.py.
const FROM_THE_START = -1;

const unpackedAll = (columns) => Object.fromEntries(Object.entries(columns).map(([name, one]) => [name, unpacked(one)]));

class Footage {
  constructor({ ids, values, world, objects }, frames) {
    Object.assign(this, { ids, world, frames, values: unpackedAll(values), objects: objects && unpackedAll(objects) });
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
    const length = Math.min(frame + 1, this.ids.length > 40 ? TRAIL_FRAMES / 3 : TRAIL_FRAMES);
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
