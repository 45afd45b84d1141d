import { $, call, element, poll, reporting } from "./common.js";
import { showResult, verdict } from "./result.js";

const MAX_TURNS = 50;
let seen = 0;
let selected = null;

async function select(button, result) {
  selected?.setAttribute("aria-current", false);
  selected = button;
  button.setAttribute("aria-current", true);
  const explanation = await call("explain", { key: result.id });
  if (selected === button) showResult($("turn"), result, explanation);
}

function add(result) {
  const facts = `${new Date(result.time).toLocaleTimeString()} · ${result.confidence.toFixed(2)} · ${result.latency_ms} ms`;
  const lines = [element("span", "", result.text), element("span", `code ${result.status}`, verdict(result)), element("small", "muted", facts)];
  const button = element("button", "", ...lines);
  button.onclick = reporting(() => select(button, result));
  $("turns").prepend(element("li", "", button));
  $("turns").children[MAX_TURNS]?.remove();
  return button;
}

// Unchanged text is left alone, so that an idle page costs the kiosk no painting.
function show(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

poll("live", 200, async () => {
  const live = await call("live", { seen });
  show("state", live.speech ? "speech" : live.state);
  show("decibels", `${live.level_db} dB`);
  show("partial", [live.words, live.partial].filter(Boolean).join("  →  "));
  $("level").value = live.level_db;
  if (live.count < seen) $("turns").replaceChildren();
  seen = live.count;
  // It follows the newest turn, unless an older one is being looked at.
  const follows = !selected?.isConnected || selected === $("turns").querySelector("button");
  const newest = live.turns.map(add).at(-1);
  if (newest && follows) await select(newest, live.turns.at(-1));
});
