import { $, call, element, poll, reporting, table } from "./common.js";

const FIGURES = {
  exact: "Exactly right",
  wrong_frames: "Wrong frames",
  false_rejects: "Commands rejected",
  false_accepts: "False accepts",
  concept_f1: "Concept F1",
  wer: "Word errors",
};
const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
let shown = "";

function show(state) {
  if (shown === (shown = JSON.stringify(state))) return;
  $("train").disabled = state.running;
  $("busy").hidden = !state.running;
  $("switch").disabled = !state.model || state.model === state.domain;
  $("back").disabled = !state.earlier;
  $("domain").textContent = state.domain;
  const lasting = state.earlier ? " To keep it after a restart, name it as the domain." : "";
  $("in-use").textContent = `In use: ${state.domain}.${lasting}`;
  $("log").textContent = state.log.join("\n");
  $("log").hidden = !state.log.length;
  $("comparison").replaceChildren(state.error ? element("p", "error", state.error) : "");
  if (state.comparison) {
    const { old: before, new: after } = state.comparison;
    const rows = Object.entries(FIGURES).map(([name, title]) => [title, percent(before[name]), percent(after[name])]);
    $("comparison").append(table([`On ${after.turns} held-out turns`, "Old", "New"], rows));
  }
}

$("train").onclick = reporting(async () => show(await call("train")));
$("switch").onclick = reporting(async () => show(await call("switch")));
$("back").onclick = reporting(async () => show(await call("switch", { back: true })));
poll("improve", 500, async () => show(await call("progress")));
