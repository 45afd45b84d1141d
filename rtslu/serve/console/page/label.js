import { $, call, notify, reporting } from "./common.js";

const player = new Audio();
const done = [];
const skipped = new Set();
let queue = { turns: [] };
let framesAreTyped = false;
let busy = false;

export async function loadQueue() {
  queue = await call("queue");
  queue.turns = queue.turns.filter((turn) => !skipped.has(turn.key));
  await showTurn();
}

async function showTurn() {
  const [turn] = queue.turns;
  const source = queue.picked ? "picked by rtslu select" : "the most doubtful first";
  const counts = [queue.labelled, queue.total, queue.left].map((count) => count.toLocaleString("en"));
  $("counts").textContent = `${counts[0]} of ${counts[1]} turns labelled. ${counts[2]} in the queue, ${source}.`;
  $("sheet").hidden = !turn;
  $("undo").disabled = !done.length;
  document.activeElement.blur();
  player.pause();
  player.removeAttribute("src");
  if (!turn) return;
  const facts = [turn.id, turn.confidence === null ? "" : `confidence ${turn.confidence}`, `context ${JSON.stringify(turn.context)}`];
  $("about-turn").textContent = facts.filter(Boolean).join(" · ");
  $("transcript").value = turn.text;
  $("frames").value = turn.frames;
  framesAreTyped = false;
  loadAudio(turn).catch((error) => notify(error.message));
}

async function loadAudio(turn) {
  draw([]);
  const wav = await call("audio", { key: turn.key });
  if (turn !== queue.turns[0]) return;
  URL.revokeObjectURL(player.currentSrc);
  player.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
  draw((await new OfflineAudioContext(1, 1, 16000).decodeAudioData(wav)).getChannelData(0));
  play();
}

function draw(samples) {
  const { width, height } = $("wave");
  const pen = $("wave").getContext("2d");
  const peaks = new Float32Array(width);
  samples.forEach((sample, at) => {
    const column = Math.floor((at * width) / samples.length);
    peaks[column] = Math.max(peaks[column], Math.abs(sample));
  });
  const scale = (0.95 * height) / Math.max(...peaks, 1e-4);
  pen.clearRect(0, 0, width, height);
  pen.fillStyle = getComputedStyle($("wave")).color;
  peaks.forEach((peak, column) => pen.fillRect(column, (height - peak * scale) / 2, 1, peak * scale + 1));
}

function play() {
  player.currentTime = 0;
  player.play().catch(() => {}); // A browser plays nothing before the first key or click.
}

async function followTranscript() {
  const [turn] = queue.turns;
  const text = $("transcript").value;
  const result = await call("try", { text, context: turn.context, time: turn.time });
  if (!framesAreTyped && turn === queue.turns[0] && text === $("transcript").value) $("frames").value = result.written;
}

async function next() {
  queue.turns.shift();
  await (queue.turns.length ? showTurn() : loadQueue());
}

function count(change) {
  queue.labelled += change;
  queue.left -= change;
}

async function save(text, frames) {
  const [turn] = queue.turns;
  const saved = await call("label", { key: turn.key, text, frames });
  done.push({ turn, key: saved.key });
  count(1);
  await next();
  notify(saved.warnings.join(" "));
}

const isEdited = () => $("transcript").value !== queue.turns[0].text;

const actions = {
  async confirm() {
    if (isEdited() && !framesAreTyped) await followTranscript();
    if (!$("frames").value.trim()) throw new Error("There are no frames. Write them, or mark the turn as noise or out of domain.");
    await save($("transcript").value.trim() || null, $("frames").value);
  },
  noise: () => save("", ""),
  // The recognizer's words are a guess, and become a transcript only if someone has corrected them.
  outside: () => save(isEdited() ? $("transcript").value.trim() : null, ""),
  skip() {
    skipped.add(queue.turns[0].key);
    return next();
  },
  async undo() {
    const { turn, key } = done.at(-1);
    await call("undo", { key, restore: turn.key }).finally(() => done.pop());
    queue.turns.unshift(turn);
    count(-1);
    await showTurn();
  },
  play,
  edit: () => $("transcript").focus(),
};

// A key that is pressed twice must not label a turn that nobody has seen.
const act = (name) =>
  reporting(async () => {
    if (busy || (name === "undo" ? !done.length : !queue.turns.length)) return;
    busy = true;
    try {
      await actions[name]();
    } finally {
      busy = false;
    }
  })();

const KEYS = { enter: "confirm", " ": "play", e: "edit", n: "noise", o: "outside", s: "skip", u: "undo" };
for (const name of Object.keys(actions)) $(name).onclick = () => act(name);
$("transcript").oninput = reporting(followTranscript);
$("frames").oninput = () => (framesAreTyped = true);
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if ($("label").hidden || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "escape") return event.target.blur();
  const isTaken = event.target.matches("input") ? key !== "enter" : event.target.matches("button") && ["enter", " "].includes(key);
  if (isTaken || !KEYS[key]) return;
  event.preventDefault();
  if (!event.repeat) act(KEYS[key]);
});
