
// The words round the pictures: the proposal, the actions, the accuracy, notices and questions.

const ACTION_KEYS = "1234567890";
const percent = (share) => `${Math.floor(100 * share + 1e-9)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const key = (name) => element("kbd", {}, name);

let noticeTimer;
function notify(words, refusal = false) {
  Object.assign(byId("notice"), { textContent: words, hidden: false, className: refusal ? "refusal" : "" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), 2000 + 50 * words.length);
}

/** The name that was typed, or null. */
function askName(question, suggestions, value = "") {
  const dialog = byId("naming"), input = byId("name");
  byId("question").textContent = question;
  byId("names").replaceChildren(...suggestions.map((name) => element("option", { value: name })));
  input.value = value;
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    // On submit rather than on close, which comes late enough for the next key to overtake it.
    dialog.onsubmit = ({ submitter }) => resolve(submitter.value ? input.value : null);
    dialog.oncancel = () => resolve(null);
  });
}

function showStatus({ link, state, files }) {
  const stopped = "The server has stopped. What is shown here was saved. Run the command again, and open its new address.";
  const problem = link.lost ? stopped : state.problem && `Nothing can be saved until this is mended. ${state.problem}`;
  Object.assign(byId("problem"), { hidden: !problem, textContent: problem });
  byId("saved").textContent = problem ? "Not saving" : link.unsaved ? "Saving…" : `${state.actions.length ? "Saved" : "Saves"} to ${files.labelsFile}`;
  for (const verb of ["undo", "redo"]) Object.assign(byId(verb), { disabled: !state[verb], title: state[verb] ?? "" });
}

function showActions(desk) {
  const { actions } = desk.state, total = (field) => actions.reduce((sum, action) => sum + action[field], 0);
  const amount = (bouts, frames) => `${counted(bouts, "bout")} · ${counted(frames, "frame")}`;
  byId("totals").textContent = actions.length ? amount(total("bouts"), total("frames")) : "";
  const rows = actions.map(({ name, slot, colour, ink, bouts, frames, heldOut }) => {
    const badge = key(ACTION_KEYS[slot] ?? "");
    Object.assign(badge.style, { background: colour, color: ink });
    return element("div", { className: "action" },
      element("button", { className: "choose", title: `${name}: ${amount(bouts, frames)}`, onclick: () => desk.marking.mark(name) },
        badge,
        element("span", { className: "name clipped" }, name),
        element("span", { className: "recall numbers", title: "Its held-out frames that were found again" }, heldOut ? percent(heldOut[0] / heldOut[1]) : ""),
        element("span", { className: "amount soft small numbers" }, amount(bouts, frames))),
      element("button", { className: "rename", title: "Rename", ariaLabel: `Rename ${name}`, onclick: () => desk.marking.rename(name) }, "✎"));
  });
  const none = element("p", { className: "soft small" }, "None yet. Each action that you name gets a colour and a number key.");
  byId("actions").classList.toggle("many", actions.length > 7);
  byId("actions").replaceChildren(...(rows.length ? rows : [none]));
}

function showAccuracy({ actions, trouble }) {
  const scores = actions.filter(({ heldOut }) => heldOut).map(({ heldOut }) => heldOut);
  const sum = (of) => scores.reduce((total, score) => total + of(score), 0), tried = sum((score) => score[1]);
  byId("accuracy").textContent = scores.length < 2 ? "–" : percent(sum((score) => score[0]) / tried);
  byId("accuracy-words").textContent = trouble ? `Learning failed: ${trouble}` : scores.length < 2
    ? "Shown once two actions have two bouts each."
    : `On ${counted(tried, "labelled frame")}, each judged with its bout left out. Mean over actions: ${percent(sum(([right, all]) => right / all) / scores.length)}.`;
}

function showProposal(desk) {
  const { marking, state } = desk, proposal = marking.proposal ?? marking.upcoming;
  byId("doing").textContent = state.doing ? `${state.doing}…` : "";
  if (!proposal) {
    const idle = state.actions.length < 2 ? "Label bouts of two actions, and the model will propose more." : "Nothing is left to propose.";
    const words = state.doing ? "Proposals are on their way. You can label in the meantime." : idle;
    return byId("proposal").replaceChildren(element("p", { className: "soft" }, words));
  }
  const { guess, chance, stretches } = proposal, shown = Boolean(marking.proposal);
  const heading = guess === null
    ? [element("strong", {}, "A discovered action"), ` in ${chance < 0.01 ? "under 1%" : percent(chance)} of frames`]
    : [swatch(desk.colourOf(guess)), element("strong", {}, guess), `? The model is ${percent(chance)} sure`];
  const examples = stretches.map((stretch, index) => {
    const { fps, agents } = desk.files.recordings.find(({ name }) => name === stretch.recording);
    const who = [desk.files.recordings.length > 1 && stretch.recording, agents.length > 1 && stretch.agent].filter(Boolean);
    const properties = { className: "example numbers", ariaPressed: shown && index === marking.example, onclick: () => marking.present(proposal, index) };
    return element("button", properties, `${who.join(", ")} at ${timeWords(stretch.start, fps)}`.trim());
  });
  const button = (name, words, onclick, className = "") => element("button", { onclick, className }, key(name), ` ${words}`);
  const choices = shown
    ? [button("Enter", guess === null ? "Name it" : "Agree", () => marking.agree(), "primary"), button("P", "Skip", () => marking.next())]
    : [button("P", "Watch it", () => marking.next(), "primary")];
  byId("proposal").replaceChildren(element("p", {}, heading), element("div", { className: "row" }, examples), element("div", { className: "row" }, choices));
}

function showKeys(groups) {
  byId("key-list").replaceChildren(...Object.entries(groups).map(([title, entries]) => element("section", {},
    element("h3", {}, title),
    entries.map(([names, words]) => element("p", {}, element("span", {}, names.split(" ").map(key)), element("span", { className: "soft" }, words))))));
}
