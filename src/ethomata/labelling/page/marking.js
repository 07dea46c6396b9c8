
// What is selected, by hand or by a proposal, and giving it to an action.

const overlap = (one, other) => one.recording === other.recording && one.agent === other.agent && one.start <= other.end && other.start <= one.end;

class Marking {
  /** `selection` is {start, end}, where an end of null runs to the playhead. `passed` were answered or skipped. */
  constructor(desk) {
    Object.assign(this, { desk, selection: null, proposal: null, example: 0, passed: [], awaiting: false });
  }

  /** The selected frames of the chosen agent, or null. */
  get stretch() {
    const { selection, desk } = this;
    if (!selection) return null;
    const ends = [selection.start, selection.end ?? desk.clock.frame];
    return { recording: desk.outline.name, agent: desk.agent, start: Math.min(...ends), end: Math.max(...ends) };
  }

  get upcoming() {
    const fresh = ({ stretches }) => !stretches.some((stretch) => this.passed.some((other) => overlap(stretch, other)));
    return this.desk.state.proposals.find(fresh);
  }

  get hint() {
    const { stretch, proposal } = this;
    if (!stretch) return [key("I"), " starts a bout, and an action's key ends it"];
    if (proposal?.stretches.length > 1) return ["An action's key names all examples · ", key("X"), " drops this one"];
    return [`${counted(stretch.end - stretch.start + 1, "frame")}: press an action's key · `, key("I"), " ", key("O"), " move the ends"];
  }

  select(one, other) {
    this.selection = other === null ? { start: one, end: null } : { start: Math.min(one, other), end: Math.max(one, other) };
    if (this.proposal) {
      if (other !== null && overlap(this.stretch, this.proposal.stretches[this.example])) this.proposal.stretches[this.example] = this.stretch;
      else this.leaveProposal();
    }
    this.awaiting = false;
    this.desk.redraw();
  }

  setStart() {
    const { frame } = this.desk.clock, end = this.selection?.end ?? null;
    this.select(frame, end !== null && end >= frame ? end : null);
  }

  setEnd() {
    if (this.selection) this.select(this.selection.start, this.desk.clock.frame);
    else notify("Press I first, where the bout starts.");
  }

  /** The labelled bout under the playhead, or else the model's. */
  selectBout() {
    const { bouts, guesses, agent, clock } = this.desk, bout = bouts.at(agent, clock.frame) ?? guesses.at(agent, clock.frame);
    if (bout) this.select(bout.start, bout.end);
  }

  leaveProposal() {
    Object.assign(this, { proposal: null, awaiting: false });
    showProposal(this.desk);
  }

  deselect() {
    this.selection = null;
    this.leaveProposal();
    this.desk.redraw();
  }

  /** Give the selection to an action, or to none with null. Without a selection, the bout under the playhead. */
  async mark(action, stretches = this.target()) {
    if (!stretches) return;
    const { desk, selection, proposal, example } = this;
    if (proposal) this.next();
    // A bout that ran to the playhead is followed at once by the next, so one key for each bout is enough.
    else if (selection?.end === null && action !== null && desk.clock.frame >= selection.start) {
      this.select(stretches[0].end + 1, null);
      if (!desk.clock.playing) desk.clock.seek(stretches[0].end + 1);
    } else this.deselect();
    const moved = this.selection;
    if (await desk.change("mark", { stretches, action })) this.passed = this.passed.filter((stretch) => !stretches.includes(stretch));
    else if (this.selection === moved && proposal) this.present(proposal, example);
    else if (this.selection === moved && selection) this.select(stretches[0].start, stretches[0].end);
  }

  target() {
    const { outline, bouts, agent, clock } = this.desk, under = bouts.at(agent, clock.frame);
    if (this.proposal) return this.proposal.stretches;
    if (this.stretch) return [this.stretch];
    if (under) return [{ recording: outline.name, agent, start: under.start, end: under.end }];
    notify("Nothing is selected. Press I where a bout starts, or drag along the timeline.");
    return null;
  }

  async markAsNew() {
    const { desk } = this, stretches = this.target();
    if (!stretches) return;
    if (!this.proposal) desk.clock.play(false);
    const name = await askName("Name of the action", [...desk.actions.keys()]);
    if (name !== null) this.mark(name, stretches);
  }

  async rename(old) {
    const name = await askName(`New name for "${old}". Another action's name merges the two.`, [...this.desk.actions.keys()], old);
    if (name !== null) this.desk.change("rename", { old, new: name });
  }

  agree() {
    if (!this.proposal) this.next();
    else if (this.proposal.guess === null) this.markAsNew();
    else this.mark(this.proposal.guess);
  }

  next() {
    this.passed.push(...(this.proposal?.stretches ?? []));
    if (this.upcoming) return this.present(this.upcoming, 0);
    this.deselect();
    this.desk.clock.play(false);
    this.awaiting = true;
  }

  /** Go on with the proposals if they had run out, and nothing else was begun since. */
  resume() {
    if (this.awaiting && this.upcoming) this.next();
  }

  present(proposal, example) {
    const { desk } = this, stretch = proposal.stretches[example];
    desk.goTo(stretch);
    Object.assign(this, { example, awaiting: false, selection: { start: stretch.start, end: stretch.end } });
    this.proposal = { ...proposal, stretches: [...proposal.stretches] };
    desk.clock.seek(stretch.start);
    desk.clock.play(true);
    showProposal(desk);
  }

  dropExample() {
    const { proposal } = this;
    if (!proposal) return;
    if (proposal.stretches.length === 1) return this.next();
    this.passed.push(...proposal.stretches.splice(this.example, 1));
    this.present(proposal, this.example % proposal.stretches.length);
  }

  /** A proposal plays round and round, one example after another. */
  loop() {
    const { proposal, desk: { clock } } = this;
    if (!proposal || clock.time < this.selection.end + 1) return;
    if (proposal.stretches.length > 1) this.present(proposal, (this.example + 1) % proposal.stretches.length);
    else clock.seek(this.selection.start);
  }
}
