// Keeps what is on screen current. The socket says when to look again; a slow timer covers other processes.

import { address, token } from "./api.js";
import { redraw } from "./dom.js";
import { problem } from "./widgets.js";

const POLL_MS = 5000;
const PING_MS = 2500;
const LONGEST_PRESS_MS = 15000;

/** Emits `change` (its detail is a session id, or null for anything) and `connection` (`live`, `silent` or `offline`). */
export const events = new EventTarget();
const emit = (type, detail) => events.dispatchEvent(new CustomEvent(type, { detail }));
export const refresh = () => emit("change", null);

// Nothing is redrawn while a button of the pointer is down, or the click would land on something else.
let released = Promise.resolve();

export function start(signal) {
  connect(500, signal);
  const poll = setInterval(refresh, POLL_MS);
  signal.addEventListener("abort", () => clearInterval(poll));
  document.addEventListener("visibilitychange", refresh, { signal });

  let release = () => {};
  document.addEventListener("pointerdown", () => {
    release();
    released = new Promise((resolve) => setTimeout((release = resolve), LONGEST_PRESS_MS));
  });
  for (const type of ["pointerup", "pointercancel", "contextmenu", "change"])
    document.addEventListener(type, () => setTimeout(release));
}

function connect(retryMs, signal) {
  if (signal.aborted) return;
  const url = address("ws", { token: token() });
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  // A hung server keeps its socket open, so only an answer shows that it is alive.
  let isAwaited = false;
  const pings = setInterval(() => {
    if (document.hidden) return;
    if (isAwaited) emit("connection", "silent");
    else if (socket.readyState === WebSocket.OPEN) socket.send("ping");
    isAwaited = true;
  }, PING_MS);
  socket.onmessage = (message) => {
    [isAwaited, retryMs] = [false, 500];
    emit("connection", "live");
    const { event, data } = JSON.parse(message.data);
    if (event !== "pong") emit("change", data.session_id || null);
  };
  socket.onclose = () => {
    clearInterval(pings);
    emit("connection", "offline");
    setTimeout(connect, retryMs, Math.min(retryMs * 2, 10000), signal);
  };
}

/**
 * Shows `show(await load())` in `into`, now and after every change, until `signal` aborts. There is one request at a
 * time, none while the tab is hidden, and no redraw unless the data differs. Returns a function that loads at once.
 */
export function follow({ signal, into, load, show, session = null, paused = () => false, restMs = 600 }) {
  let shown, busy, due, urgent, wake;

  async function run() {
    due = true;
    if (busy) return;
    busy = true;
    while (due && !signal.aborted) {
      due = false;
      await draw();
      await new Promise((resolve) => setTimeout((wake = resolve), urgent ? 0 : restMs));
    }
    busy = false;
  }

  async function draw() {
    urgent = false;
    const asked = location.hash;
    const outcome = await load(signal).then(
      (data) => ({ data }),
      ({ message }) => ({ message }),
    );
    await released;
    const text = JSON.stringify([asked, outcome]);
    if (signal.aborted || asked !== location.hash || text === shown) return;
    shown = text;
    redraw(into, "message" in outcome ? problem(outcome.message) : show(outcome.data));
  }

  function now() {
    urgent = true;
    run();
    wake?.();
  }

  const concerns = (id) => session === null || id === null || id === session;
  events.addEventListener("change", ({ detail }) => concerns(detail) && !document.hidden && !paused() && run(), {
    signal,
  });
  window.addEventListener("hashchange", now, { signal });
  run();
  return now;
}
