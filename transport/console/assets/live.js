// Keeps what is on screen current. The socket says when to look again; a slow timer covers other processes.

import { address } from "./api.js";
import { fill } from "./dom.js";
import { problem } from "./widgets.js";

const POLL_MS = 5000;

/** Emits `change` (its detail is a session id, or null for anything) and `connection` (whether the socket is open). */
export const events = new EventTarget();
const emit = (type, detail) => events.dispatchEvent(new CustomEvent(type, { detail }));
export const refresh = () => emit("change", null);

export function start() {
  connect(500);
  setInterval(refresh, POLL_MS);
  document.addEventListener("visibilitychange", refresh);
}

function connect(retryMs) {
  const url = address("ws");
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  socket.onopen = () => {
    retryMs = 500;
    emit("connection", true);
  };
  socket.onmessage = ({ data }) => emit("change", JSON.parse(data).data.session_id || null);
  socket.onclose = () => {
    emit("connection", false);
    setTimeout(connect, retryMs, Math.min(retryMs * 2, 10000));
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
    const text = JSON.stringify([asked, outcome]);
    if (signal.aborted || asked !== location.hash || text === shown) return;
    shown = text;
    fill(into, "message" in outcome ? problem(outcome.message) : show(outcome.data));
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
