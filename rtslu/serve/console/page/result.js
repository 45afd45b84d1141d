// One result, with its timeline and its candidates.

import { element, table } from "./common.js";

export function describe(frames) {
  const slots = (frame) => Object.entries(frame.slots).map(([slot, value]) => `${slot}=${JSON.stringify(value)}`);
  return frames.map((frame) => [frame.intent, ...slots(frame)].join(" ")).join("; ");
}

export const verdict = (result) => describe(result.frames) || result.message || `rejected: ${result.reason}`;

function timeline(result) {
  const { asked = 0, deadline, ...engines } = result.timeline;
  const began = -1000 * (result.speech[1] - result.speech[0]);
  const rows = [["speech", began, 0, `${(-began / 1000).toFixed(1)} s`]];
  for (const [engine, at] of Object.entries(engines)) rows.push([engine, asked, at, `+${at} ms`]);
  for (const engine of new Set(result.late.map((name) => name.split("/")[0]))) {
    if (!(engine in engines)) rows.push([engine, asked, result.latency_ms, "late"]);
  }
  rows.push(["decision", result.latency_ms, result.latency_ms, `+${result.latency_ms} ms`]);
  if (deadline !== undefined) rows.push(["deadline", deadline, deadline, `+${deadline} ms`]);
  const span = 1.01 * (Math.max(...rows.map((row) => row[2])) - began);
  const cells = rows.flatMap(([name, from, to, figure]) => {
    const bar = element("span", name);
    bar.style.left = `${(100 * (from - began)) / span}%`;
    bar.style.width = `${(100 * (to - from)) / span}%`;
    return [element("span", "", name), element("div", "track", bar), element("span", "muted", figure)];
  });
  return element("div", "timeline", ...cells);
}

export function showResult(place, result, explanation) {
  const answer = (one) => (one.frames ? describe(one.frames) || "no command" : "hidden");
  const rows = (explanation?.candidates ?? []).map((one) => [one.probability.toFixed(2), one.module, answer(one), one.text ?? ""]);
  place.replaceChildren(
    element("h2", "", result.text ? `“${result.text}”` : "No words to show"),
    element("p", `code ${result.status}`, verdict(result)),
    ...(result.alternatives ?? []).map((one) => element("p", "code", `perhaps ${describe(one.frames)}`)),
    result.timeline && result.speech ? timeline(result) : "",
    element("p", "muted", explanation?.why ?? ""),
    rows.length ? table(["Score", "Module", "Frames", "Heard"], rows) : "",
  );
}
