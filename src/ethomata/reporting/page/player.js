"use strict";
// The player's controls and clock.

const CHANNELS_AT_ONCE = 6, SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

class Player {
  constructor() {
    const examples = report.portraits.flatMap((portrait, action) => portrait.examples.map(({ clip, start }, at) =>
      Object.assign(clip, { title: `${report.actions[action].name}, example ${at + 1}`, bout: start })));
    this.clips = [...report.openings, ...examples];
    this.sides = [["real", "Recorded"], ["simulated", "Simulated"]].map(([box, title], side) =>
      new Side(byId(box), title, (id) => this.choose(id, side), (frame) => this.seek(frame)));
    const { drawing, light } = liveDiagram();
    Object.assign(this, { light, followed: 0, request: null });
    document.querySelector(".live .row").append(enlargeButton(drawing, () => this.draw()));
    document.querySelector(".live").append(drawing);
    byId("clip-note").before(legendOf([...actionLegend(), ...objectLegend()]));
    this.wireControls();
    this.load(this.clips[0]);
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(byId("real"));
  }

  wireControls() {
    // Real time is the normal speed, unless frames are too far apart or too close to watch.
    const realTime = report.fps >= 4 && report.fps <= 250, pages = Math.ceil(report.channels.length / CHANNELS_AT_ONCE);
    this.rate = realTime ? report.fps : 20;
    setOptions(byId("speed"), SPEEDS.map((speed) => (realTime ? `${speed}×` : `${speed * this.rate} frames/s`)));
    byId("speed").value = SPEEDS.indexOf(1);
    setOptions(byId("clip"), this.clips.map(({ title, recording }) => title ?? `${recording}, from the start`));
    setOptions(byId("channels"), Array.from({ length: pages }, (_, page) =>
      `${page * CHANNELS_AT_ONCE + 1} to ${Math.min((page + 1) * CHANNELS_AT_ONCE, report.channels.length)} of ${report.allChannels}`));
    byId("channels").parentElement.hidden = pages < 2;
    byId("clip").onchange = ({ target }) => this.load(this.clips[target.value]);
    byId("agent").onchange = ({ target }) => this.choose(this.footage[0].ids[target.value], this.followed);
    byId("channels").onchange = () => this.draw();
    byId("scrub").oninput = ({ target }) => this.seek(Number(target.value));
    byId("play").onclick = () => (this.request === null ? this.play() : this.pause());
    byId("follow-real").onclick = () => this.choose(this.chosen, 0);
    byId("follow-simulated").onclick = () => this.choose(this.chosen, 1);
  }

  load(clip, id = clip.focus, frame = 0) {
    Object.assign(this, { clip, position: frame, footage: [0, 1].map((side) => new Footage(clip, side)) });
    const { ids } = this.footage[0];
    this.channels = report.channels.map((channel) => {
      const [low, high] = extent(this.footage.flatMap(({ values }) => extent(values[channel.key])));
      return { ...channel, low, high };
    });
    byId("clip").value = this.clips.indexOf(clip);
    byId("scrub").max = clip.frames - 1;
    setOptions(byId("agent"), ids);
    byId("agent").parentElement.hidden = ids.length < 2;
    byId("clip-note").textContent = clipNote(clip, this.footage);
    this.choose(ids.includes(id) ? id : clip.focus, this.followed);
  }

  /** Bring a clip into view and play it. */
  jumpTo(clip, id, frame) {
    this.followed = 0;
    this.load(clip, id, frame);
    byId("player").scrollIntoView();
    this.play();
  }

  choose(id, side) {
    Object.assign(this, { chosen: id ?? this.chosen, followed: side });
    byId("agent").value = this.footage[0].ids.indexOf(this.chosen);
    ["follow-real", "follow-simulated"].forEach((button, at) => (byId(button).ariaPressed = at === side));
    this.draw();
  }

  seek(frame) {
    this.position = Math.min(Math.max(frame, 0), this.clip.frames - 1);
    this.draw();
  }

  play() {
    this.pause();
    if (this.position >= this.clip.frames - 1) this.position = 0;
    let earlier = null;
    const tick = (now) => {
      const seconds = Math.min((now - (earlier ?? now)) / 1000, 0.25);
      earlier = now;
      this.seek(this.position + seconds * this.rate * SPEEDS[byId("speed").value]);
      if (this.position < this.clip.frames - 1) this.request = requestAnimationFrame(tick);
      else this.pause();
    };
    this.request = requestAnimationFrame(tick);
    byId("play").textContent = "Pause";
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.request = null;
    byId("play").textContent = "Play";
  }

  draw() {
    const frame = Math.floor(this.position), first = byId("channels").value * CHANNELS_AT_ONCE;
    const channels = this.channels.slice(first, first + CHANNELS_AT_ONCE);
    this.sides.forEach((side, at) => side.draw(this.footage[at], frame, this.chosen, channels));
    const { doing } = this.sides[this.followed];
    this.light(doing?.state, doing?.rule);
    byId("scrub").value = frame;
    byId("time").textContent = moment(this.clip.first + frame);
  }
}

function clipNote({ recording, first, frames, present, bout }, [real, simulated]) {
  const shown = real.ids.length;
  return [
    `Recording “${recording}”, from ${moment(first)} to ${moment(first + frames - 1)}.`,
    bout === undefined ? "" : `The bout begins at ${moment(bout)}.`,
    report.spatial
      ? "The simulation shares the first frame and then goes its own way, so compare the manner, not the paths."
      : "A log has no world to run in, so both sides share any inputs. The model is fed its own earlier outputs.",
    simulated.strays ? "Its view moves with the agent, at the same scale." : "",
    shown < present ? `Both sides have only ${shown} of the ${present} agents.` : "",
    shown > 1 ? "Click an agent to follow it." : "",
  ].filter(Boolean).join(" ");
}
