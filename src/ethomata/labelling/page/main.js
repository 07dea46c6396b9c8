
// The page as a whole: what is open, the keys, and the drawing of each frame.

const NO_STATE = { version: 0, actions: [], bouts: [], guesses: [], proposals: [], world: null };

class Desk {
  constructor() {
    Object.assign(this, { state: NO_STATE, actions: new Map(), drawn: null, files: { recordings: [] } });
    this.link = new Link((version) => version > this.state.version && this.refresh(), () => showStatus(this));
  }

  async start() {
    this.files = await this.link.ask("outline");
    this.marking = new Marking(this);
    this.stage = new Stage(this);
    this.timeline = new Timeline(this);
    this.pen = new Pen(this, this.stage.whole);
    fillMenu("recording", this.files.recordings.map(({ name }) => name), (number) => this.open(number));
    fillMenu("speed", SPEEDS.map((speed) => `${speed}×`), (index) => (this.clock.speed = SPEEDS[index]));
    this.open(0);
  }

  open(number) {
    const outline = this.files.recordings[number], speed = this.clock?.speed ?? 1, redraw = () => this.redraw();
    if (!outline || outline === this.outline) return;
    this.clock?.close?.();
    const unplayable = () => notify("This browser cannot play the video. Convert it to H.264 in MP4, or to WebM, at the same size and frame rate.", true);
    Object.assign(this, { number, outline, agent: outline.agents[0].name, bouts: new BoutIndex(), guesses: new BoutIndex() });
    this.state = { ...this.state, world: null };
    this.frames = new Frames(outline, (query) => this.link.ask(`${number}/window`, query), redraw);
    this.clock = Object.assign(new Clock(outline, outline.video && addressOf(`${number}/video`), redraw, unplayable), { speed });
    this.stage.centre = null;
    this.marking.deselect();
    this.pen.take("");
    this.timeline.zoom(1, 10 * outline.second);
    document.title = `${outline.name} · ethomata label`;
    byId("recording").selectedIndex = number;
    fillMenu("agent", outline.agents.map(({ name }) => name), (index) => this.chooseAgent(outline.agents[index].name));
    byId("agent").hidden = outline.agents.length < 2;
    byId("tool").hidden = Boolean(outline.channels);
    this.refresh();
  }

  chooseAgent(name) {
    if (name === this.agent) return;
    const index = this.outline.agents.findIndex((agent) => agent.name === name), { first, last } = this.outline.agents[index];
    this.agent = name;
    byId("agent").selectedIndex = index;
    this.marking.deselect();
    this.clock.seek(clamp(this.clock.frame, first, last));
  }

  stepAgent(by) {
    const { agents } = this.outline;
    this.chooseAgent(agents.at((byId("agent").selectedIndex + by) % agents.length).name);
  }

  stepFrames(by) {
    this.clock.play(false);
    this.clock.seek(this.clock.frame + by);
  }

  stepSpeed(by) {
    this.clock.speed = SPEEDS[SPEEDS.indexOf(this.clock.speed) + by] ?? this.clock.speed;
    this.redraw();
  }

  goTo({ recording, agent, start, end }) {
    this.open(this.files.recordings.findIndex(({ name }) => name === recording));
    this.chooseAgent(agent);
    this.clock.seek(start);
    this.timeline.show((start + end) / 2);
  }

  colourOf(action) {
    return this.actions.get(action)?.colour ?? UNLABELLED_COLOUR;
  }

  async refresh() {
    const state = this.outline && await this.link.ask(`${this.number}/state`).catch(() => null);
    if (!state || state.recording !== this.outline.name || state.version < this.state.version) return;
    const before = this.state;
    Object.assign(this, { state, bouts: new BoutIndex(state.bouts), guesses: new BoutIndex(state.guesses) });
    this.actions = new Map(state.actions.map((action) => [action.name, action]));
    if (JSON.stringify(before.actions) !== JSON.stringify(state.actions) || !state.actions.length) showActions(this);
    this.marking.resume();
    showStatus(this);
    showAccuracy(state);
    showProposal(this);
    this.redraw();
  }

  /** The server's answer once the change is on disk, or null if it was refused. */
  async change(path, body) {
    try {
      const answer = await this.link.change(path, body);
      await this.refresh();
      return answer;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      notify(error.message, true);
      return null;
    }
  }

  async reverse(verb) {
    const answer = await this.change(verb);
    if (!answer) return;
    notify(`${verb === "undo" ? "Undid" : "Redid"} ${answer.words}.`);
    if (!answer.where) return;
    this.marking.deselect();
    this.goTo(answer.where);
    this.clock.play(false);
    this.clock.seek(answer.where.end);
    if (verb === "undo") this.marking.select(answer.where.start, answer.where.end);
  }

  /** Draws once at the next screen refresh, however often it is asked, and goes on while playing. */
  redraw() {
    this.drawn ??= requestAnimationFrame((now) => {
      if (this.clock.playing && this.frames.windowAt(this.clock.frame)) {
        this.clock.advance(Math.min(now - (this.lastTick ?? now), 100) / 1000);
        this.marking.loop();
      }
      this.lastTick = this.clock.playing ? now : null;
      this.draw();
      this.drawn = null;
      if (this.clock.playing) this.redraw();
    });
  }

  draw() {
    const { clock, timeline, outline } = this;
    timeline.keepInView(clock.frame);
    this.frames.prepare(timeline.from - 2 * outline.second, timeline.to + outline.window);
    timeline.draw();
    this.stage.draw();
    byId("play").textContent = clock.playing ? "Pause" : "Play";
    byId("speed").selectedIndex = SPEEDS.indexOf(clock.speed);
    byId("position").textContent = `${outline.fps >= 1 ? `${timeWords(clock.frame, outline.fps, 2)} · ` : ""}frame ${clock.frame.toLocaleString("en")}`;
    byId("hint").replaceChildren(...(this.pen.tool ? [this.pen.hint] : this.marking.hint));
  }
}

function fillMenu(id, names, onChoice) {
  byId(id).replaceChildren(...names.map((name) => element("option", {}, name)));
  byId(id).onchange = ({ target }) => onChoice(target.selectedIndex);
}

/** By group: the keys as they are shown, what they do, and the handler of each key. */
function keysOf(desk) {
  const { marking, pen, stage, timeline } = desk;
  const markWith = (slot) => {
    const action = desk.state.actions.find((one) => one.slot === slot);
    return action ? marking.mark(action.name) : marking.markAsNew();
  };
  const leap = (by) => () => desk.stepFrames(by * desk.outline.second);
  return {
    Watch: [
      ["Space", "play or pause", { " ": () => desk.clock.play(!desk.clock.playing) }],
      ["← →", "a frame back or on", { ArrowLeft: () => desk.stepFrames(-1), ArrowRight: () => desk.stepFrames(1) }],
      ["Shift ← →", "about a second back or on", { "Shift+ArrowLeft": leap(-1), "Shift+ArrowRight": leap(1) }],
      ["Home End", "the first or last frame", { Home: leap(-Infinity), End: leap(Infinity) }],
      ["↑ ↓", "another agent (or click one)", { ArrowUp: () => desk.stepAgent(-1), ArrowDown: () => desk.stepAgent(1) }],
      ["PgUp PgDn", "another recording", { PageUp: () => desk.open(desk.number - 1), PageDown: () => desk.open(desk.number + 1) }],
      [", .", "slower or faster", { ",": () => desk.stepSpeed(-1), ".": () => desk.stepSpeed(1) }],
      ["- +", "zoom the close-up", { "-": () => stage.zoom(-1), "+": () => stage.zoom(1), "=": () => stage.zoom(1) }],
      ["V", "only the video in the close-up", { v: () => stage.toggleBare() }],
      ["Shift ↑ ↓", "zoom the timeline", { "Shift+ArrowUp": () => timeline.zoom(0.5), "Shift+ArrowDown": () => timeline.zoom(2) }],
    ],
    Mark: [
      ["I O", "start or end the selection here", { i: () => marking.setStart(), o: () => marking.setEnd() }],
      ["S", "select the bout under the playhead", { s: () => marking.selectBout() }],
      ["1 … 9 0", "give the selection to that action", Object.fromEntries([...ACTION_KEYS].map((digit, slot) => [digit, () => markWith(slot)]))],
      ["N", "give it to an action by name", { n: () => marking.markAsNew() }],
      ["Delete", "clear its labels", { Delete: () => marking.mark(null), Backspace: () => marking.mark(null) }],
      ["Z Y", "undo or redo", { z: () => desk.reverse("undo"), y: () => desk.reverse("redo") }],
      ["Esc", "select nothing", { Escape: () => (pen.tool ? pen.take("") : marking.deselect()) }],
    ],
    Proposals: [
      ["P", "watch the next one", { p: () => marking.next() }],
      ["Enter", "agree, or name a discovered action", { Enter: () => (pen.tool ? pen.finish() : marking.agree()) }],
      ["X", "drop the example that is playing", { x: () => marking.dropExample() }],
    ],
  };
}

function listenToKeys(desk) {
  const groups = keysOf(desk), help = () => byId("help").showModal();
  const handlers = new Map(Object.values(groups).flat().flatMap(([, , own]) => Object.entries(own))).set("?", help);
  showKeys(groups);
  addEventListener("keydown", (event) => {
    // By position, for keyboards on which digits need Shift.
    let name = event.code.match(/^Digit(\d)$/) && !handlers.has(event.key) ? event.code.at(-1) : event.key;
    if (name.length === 1) name = name.toLowerCase();
    const command = event.ctrlKey || event.metaKey, presses = event.target.matches("button") && [" ", "Enter"].includes(name);
    if (document.querySelector("dialog[open]") || event.altKey || presses || (command && !["z", "y"].includes(name))) return;
    if (name === "z" && event.shiftKey) name = "y";
    const handler = (event.shiftKey && handlers.get(`Shift+${name}`)) || handlers.get(name);
    if (!handler) return;
    event.preventDefault();
    // A key that is held down may move, but must not label one thing after another.
    if (!event.repeat || name.startsWith("Arrow")) handler();
  });
  // After a click the keys go back to labelling, rather than pressing the same button again.
  addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur(), true);
  addEventListener("change", ({ target }) => target.matches("select") && target.blur());
  const clicks = { play: " ", undo: "z", redo: "y", new: "n", keys: "?" };
  for (const [id, name] of Object.entries(clicks)) byId(id).onclick = handlers.get(name);
}

const desk = new Desk();
desk.start().then(() => listenToKeys(desk));
