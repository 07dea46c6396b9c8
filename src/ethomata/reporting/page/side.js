"use strict";
// One half of the player: an arena or a log's channels, the chosen agent's bouts, and what it is doing.

const SERIES_WINDOW = 300;

class Side {
  /** `choose(id)` and `seek(frame)` tell the player of clicks. */
  constructor(box, title, choose, seek) {
    const canvas = element("canvas", { className: report.spatial ? "arena" : "series", role: "img", ariaLabel: title });
    this.strip = element("canvas", { className: "strip", title: "The chosen agent's actions. Click to go there." });
    this.status = paragraph("status");
    this.picture = report.spatial ? new Arena(canvas, null) : new Series(canvas);
    const save = saveButton(title, () =>
      captioned({ marks: this.picture.marks(), height: canvas.clientHeight }, canvas.clientWidth, title, [...actionLegend(), ...objectLegend()]));
    box.append(element("div", { className: "heading" }, element("h3", {}, title), save), canvas, this.strip, this.status);
    canvas.onclick = (event) => (report.spatial ? choose(this.picture.pick(event)?.id) : seek(this.picture.frameAt(event)));
    this.strip.onclick = (event) => seek((pointerOn(this.strip, event)[0] / this.strip.clientWidth) * this.footage.frames);
  }

  /** `channels` are those of a log to show, each with its `low` and `high`. */
  draw(footage, frame, id, channels) {
    this.footage = footage;
    const bouts = footage.bouts(id);
    if (report.spatial) this.drawArena(frame, id);
    else this.drawSeries(frame, id, channels, bouts);
    const across = (at) => (at / footage.frames) * this.strip.clientWidth;
    paint(this.strip, [
      ...bouts.map(({ start, end, colour }) => ({ d: boxPath(across(start), 3, across(end + 1 - start), 8), fill: colour })),
      { d: boxPath(across(frame + 0.5) - 1, 0, 2, 14), fill: INK },
    ]);
    this.doing = footage.doing(id, frame);
    this.status.replaceChildren(element("span", {}, statusWords(footage.ids.length > 1 ? `Agent ${id}` : "It", this.doing, frame)));
  }

  drawArena(frame, chosen) {
    const { footage, picture } = this;
    picture.world = footage.worldAt(chosen, frame);
    picture.canvas.classList.toggle("open", !footage.world.outline.length);
    const overlay = footage.world.outline.length ? [] : scaleBar(picture.view.scale, 10, picture.canvas.clientHeight - 12);
    picture.draw({ agents: footage.agentsAt(frame), objects: footage.objectsAt(frame), chosen, overlay });
  }

  drawSeries(cursor, id, shown, bouts) {
    const span = Math.min(SERIES_WINDOW, this.footage.frames - 1);
    const from = Math.min(Math.max(cursor - span / 2, 0), this.footage.frames - 1 - span);
    const channels = shown.map((channel) => ({
      ...channel, name: `${channel.name} (${channel.output ? "output" : "input"})`, values: this.footage.track(channel.key, id),
    }));
    this.picture.draw({ channels, first: 0, from, to: from + span, bouts, cursor });
  }
}

function statusWords(who, doing, frame) {
  if (!doing) return `${who} is not seen.`;
  const { state, action, rule, since } = doing, { name } = report.actions[action];
  const now = [`${who} is in `, element("strong", {}, stateName(state)), name === report.states[state].name ? "" : `, running ${name}`];
  if (rule === FROM_THE_START) return [now, ", where it began."];
  const ago = since === null ? "Earlier" : since === frame ? "Just now" : `${duration(frame - since)} ago`;
  if (rule < 0) return [now, `. ${ago} it switched, by no known rule.`];
  const { source, when, condition } = report.rules[rule];
  const cause = when === null ? "with no trigger" : element("strong", { className: "trigger" }, unbroken(condition));
  return [now, `. ${ago} it came from `, stateName(source), ", ", cause, "."];
}
