"use strict";

function showReport() {
  const { recordings, agents, frames } = report.totals;
  const rate = report.fps ? ` at ${numeral(report.fps)} a second` : "";
  byId("subtitle").textContent = `${counted(report.actions.length, "action")} and ${counted(report.rules.length, "rule")}, shown on ` +
    `${counted(recordings, "recording")}: ${counted(agents, "agent")}, ${counted(frames, "frame")} in all${rate}.`;
  showMachine();
  const player = new Player();
  showEthogram(player);
  showActions(player);
  showCurves();
  showFidelity();
  showQuality();
  showOrigin();
}

showReport();
