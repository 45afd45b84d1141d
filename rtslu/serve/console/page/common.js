// Requests, and elements whose content is always text.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function table(head, rows) {
  const row = (cells, tag) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("table", "", row(head, "th"), ...rows.map((cells) => row(cells, "td")));
}

export function notify(message) {
  $("notice").textContent = message;
  $("notice").hidden = !message;
}

// The token is in the fragment, which a browser never sends, and is taken out of the address at once.
const given = location.hash.match(/^#token=(.+)/);
if (given) {
  sessionStorage.token = decodeURIComponent(given[1]);
  history.replaceState(null, "", location.pathname);
}

export async function call(action, body = {}) {
  const response = await fetch(`api/${action}`, {
    method: "POST",
    headers: sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {},
    body: body instanceof Float32Array ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("rtslu does not answer.");
  });
  const type = response.headers.get("Content-Type") ?? "";
  if (!response.ok) throw new Error(type.includes("json") ? (await response.json()).error : await response.text());
  return type.startsWith("audio") ? response.arrayBuffer() : response.json();
}

export const reporting = (handler) => async (...given) => {
  try {
    notify("");
    await handler(...given);
  } catch (error) {
    notify(error.message);
  }
};

// The next request waits for the last, and a view that is not shown makes none.
export async function poll(view, milliseconds, handler) {
  for (let failed = false; ; ) {
    if (!$(view).hidden && !document.hidden) {
      try {
        await handler();
        if (failed) notify("");
        failed = false;
      } catch (error) {
        failed = true;
        notify(error.message);
      }
    }
    await new Promise((resolve) => setTimeout(resolve, failed ? 1000 : milliseconds));
  }
}
