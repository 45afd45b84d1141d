import { $, call, reporting } from "./common.js";
import { loadQueue } from "./label.js";
import { showSamples } from "./try.js";
import "./improve.js";
import "./live.js";

const tabs = [...document.querySelectorAll("nav button")];

async function open(view) {
  for (const tab of tabs) {
    tab.setAttribute("aria-current", tab.dataset.view === view);
    $(tab.dataset.view).hidden = tab.dataset.view !== view;
  }
  if (view === "label") await loadQueue();
  if (view === "try" && !$("samples").children.length) await showSamples();
}

for (const tab of tabs) tab.onclick = reporting(() => open(tab.dataset.view));
reporting(async () => {
  const about = await call("about");
  $("domain").textContent = about.domain;
  await open(about.live ? "live" : about.corpus ? "label" : "try");
})();
