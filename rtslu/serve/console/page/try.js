import { $, call, element, reporting } from "./common.js";
import { showResult } from "./result.js";

const MAX_SECONDS = 30;
let seed = 0;
let recorder = null;

function context() {
  try {
    return JSON.parse($("context").value || "{}");
  } catch {
    throw new Error('The context is not JSON. Write it as {"ask": "size"}.');
  }
}

const show = (result) => showResult($("outcome"), result, result.explanation);
const understand = async () => show(await call("try", { text: $("sentence").value, context: context() }));

export async function showSamples() {
  const { samples } = await call("samples", { seed: seed++ });
  const items = samples.map((sample) => {
    const button = element("button", "", sample.text);
    button.onclick = reporting(() => {
      $("sentence").value = sample.text;
      $("context").value = JSON.stringify(sample.context);
      return understand();
    });
    return element("li", "", button);
  });
  $("samples").replaceChildren(...items);
}

async function speak() {
  if (recorder) return recorder.stop();
  if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on localhost or over HTTPS.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { autoGainControl: false, noiseSuppression: false } });
  recorder = new MediaRecorder(stream);
  const timer = setTimeout(() => recorder.stop(), 1000 * MAX_SECONDS);
  recorder.ondataavailable = reporting(async ({ data }) => {
    clearTimeout(timer);
    stream.getTracks().forEach((track) => track.stop());
    recorder = null;
    $("speak").textContent = "Speak";
    $("outcome").replaceChildren(element("p", "muted", "Listening to it…"));
    const sound = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await data.arrayBuffer());
    show(await call(`speak?with=${encodeURIComponent(JSON.stringify({ context: context() }))}`, sound.getChannelData(0)));
  });
  recorder.start();
  $("speak").textContent = "Stop";
}

$("trial").onsubmit = (event) => {
  event.preventDefault();
  reporting(understand)();
};
$("more").onclick = reporting(showSamples);
$("speak").onclick = reporting(speak);
