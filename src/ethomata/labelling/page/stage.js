
// The recording at the playhead: the whole arena beside a close-up of the chosen agent, or a log's channels.

const UNLABELLED_COLOUR = "#a3abb3", MOST_TRAILS = 40;

class Stage {
  constructor(desk) {
    const blank = { box: [0, 0, 1, 1], outline: [], obstacles: [], places: [], radius: 0 };
    Object.assign(this, { desk, level: 0, centre: null, bare: false });
    [this.whole, this.close] = ["arena", "close-up"].map((id) => new Arena(byId(id), blank));
    this.series = new Series(byId("series"));
    for (const arena of [this.whole, this.close]) {
      arena.canvas.addEventListener("pointerdown", (event) => {
        const agent = desk.pen.tool ? null : arena.pick(event);
        if (agent) desk.chooseAgent(agent.id);
      });
    }
    this.close.canvas.addEventListener("wheel", (event) => this.zoom(-Math.sign(event.deltaY)), { passive: true });
    this.series.canvas.onclick = (event) => desk.clock.seek(this.series.frameAt(event));
  }

  zoom(steps) {
    this.level = clamp(this.level + steps, -6, 8);
    this.desk.redraw();
  }

  /** The marks can hide a small animal in the video. */
  toggleBare() {
    this.bare = !this.bare;
    this.desk.redraw();
  }

  draw() {
    const { channels } = this.desk.outline;
    byId("log").hidden = !channels;
    byId("whole").hidden = Boolean(channels);
    byId("close").hidden = channels ? this.backdrop() === undefined : false;
    if (channels) this.drawLog(channels);
    else if (this.desk.state.world) this.drawWorld();
  }

  drawLog(channels) {
    const { desk } = this, { frames, agent, clock } = desk, { from, to } = desk.timeline, shown = framesFrom(from, to);
    const valueOf = ({ name, levels }, frame) => {
      const value = frames.value(agent, name, frame);
      return levels ? (levels.includes(value) ? levels.indexOf(value) : NaN) : value;
    };
    const bouts = desk.bouts.between(agent, from, to).map((bout) => ({ ...bout, colour: desk.colourOf(bout.action) }));
    const selected = desk.marking.stretch;
    this.series.draw({
      channels: channels.map((channel) => ({ ...channel, values: shown.map((frame) => valueOf(channel, frame)) })),
      bouts: selected ? [...bouts, { ...selected, colour: SELECTED }] : bouts,
      first: from, from, to: to + 1, cursor: clock.frame + 0.5,
    });
    const backdrop = this.backdrop();
    byId("caption").hidden = true;
    if (!backdrop) return;
    this.close.world = { ...this.close.world, box: backdrop.box };
    this.close.draw({ backdrop });
  }

  /** Tracks are in the video's pixels, counted from its top unless the study says that y runs up. */
  backdrop() {
    const { video } = this.desk.clock;
    if (!video) return undefined;
    const { videoWidth: width, videoHeight: height } = video, up = this.desk.state.world && this.desk.state.yAxis === "up";
    const { origin, scale } = this.desk.outline.video, placed = (pixels) => pixels.map((pixel, at) => (pixel - origin[at % 2]) * scale);
    const extent = placed([0, 0, width, height]);
    return { image: video, box: up ? placed([0, height, width, 0]) : extent, extent, up };
  }

  drawWorld() {
    const { desk } = this, { frames, agent: chosen } = desk, { frame } = desk.clock, backdrop = this.backdrop();
    let { world } = desk.state;
    if (backdrop) world = { ...world, yUp: backdrop.up, box: backdrop.extent };
    const present = [...(frames.windowAt(frame)?.agents.keys() ?? [])].sort((one, other) => (one === chosen) - (other === chosen));
    const scene = {
      agents: present.map((id) => this.agentAt(id, frame, id === chosen ? 2 : Number(present.length <= MOST_TRAILS))),
      objects: frames.windowAt(frame)?.objects.get(frame),
      backdrop: desk.clock.videoTime === null ? undefined : backdrop,
      chosen,
    };
    const place = frames.place(chosen, frame), [left, low, right, high] = world.box;
    this.close.world = this.surroundings(world);
    const { stretch } = desk.marking, selected = stretch ? [this.pathMark(this.close.view, stretch.start, stretch.end + 1, SELECTED, 8)] : [];
    this.close.draw(this.bare && scene.backdrop ? { backdrop } : { ...scene, overlay: selected });

    // Room round the tracks, for walls that the agents never touch.
    const spare = desk.pen.tool && !backdrop ? 0.15 * Math.max(right - left, high - low) : 0;
    this.whole.world = { ...world, box: [left - spare, low - spare, right + spare, high + spare] };
    // With neither walls nor video, the agent's own way is all that there is to go by.
    const way = world.outline.length || backdrop ? [] : [this.pathMark(this.whole.view, -Infinity, Infinity, SOFT, 1)];
    this.whole.draw({ ...scene, overlay: [...way, ...desk.pen.marks(this.whole.view)] });

    const [action, guess] = [desk.bouts, desk.guesses].map((bouts) => bouts.at(chosen, frame)?.action);
    const words = isPlaced(place) || !frames.windowAt(frame) ? (action ?? (guess ? `${guess}?` : "no label")) : "not seen";
    Object.assign(byId("caption"), { hidden: false, className: "clipped" }).replaceChildren(
      swatch(desk.colourOf(action ?? guess)), chosen, element("span", { className: "soft" }, ` · ${words}`),
    );
  }

  /** About a second's fast travel on each side. It follows the agent's mean place, so that jitter does not shake it. */
  surroundings(world) {
    const { frames, agent, clock: { frame }, outline: { second, fastStep } } = this.desk, [left, low, right, high] = world.box;
    const reach = second >> 1, near = framesFrom(frame - reach, frame + reach).map((at) => frames.place(agent, at)).filter(isPlaced);
    if (near.length) this.centre = ["x", "y"].map((axis) => near.reduce((sum, place) => sum + place[axis], 0) / near.length);
    const [x, y] = this.centre ?? [(left + right) / 2, (low + high) / 2], side = Math.max(right - left, high - low);
    const half = clamp(second * fastStep, side / 40, side / 4) / 1.4 ** this.level;
    const places = world.places.filter(({ at }) => Math.hypot(at[0] - x, at[1] - y) < 2 * half);
    return { ...world, places, box: [x - half, y - half, x + half, y + half] };
  }

  agentAt(id, frame, trailSeconds) {
    const { desk } = this, { frames } = desk, from = frame - trailSeconds * desk.outline.second;
    const bouts = [...desk.bouts.between(id, from, frame), ...desk.guesses.between(id, from, frame)];
    const colourAt = (at) => desk.colourOf(bouts.find(({ start, end }) => start <= at && at <= end)?.action);
    return {
      id,
      ...frames.place(id, frame),
      heading: frames.heading(id, frame),
      carrying: frames.value(id, "carrying", frame),
      colour: colourAt(frame),
      trail: framesFrom(from, frame).map((at) => ({ ...frames.place(id, at), colour: colourAt(at) })),
    };
  }

  /** The way that the chosen agent takes through these frames, as far as the timeline shows them. */
  pathMark(view, from, to, stroke, width) {
    const { frames, agent, timeline } = this.desk;
    const places = framesFrom(Math.max(from, timeline.from), Math.min(to, timeline.to)).map((frame) => frames.place(agent, frame));
    return { d: linePath(places.map(({ x, y }) => view.toScreen(x, y))), stroke, width, opacity: 0.25 };
  }
}
