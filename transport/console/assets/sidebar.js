// The way round the console, with what needs attention.

import { address, get, token } from "./api.js";
import { h } from "./dom.js";
import { events, follow } from "./live.js";
import { current, link, sessionLink } from "./route.js";
import { signOut } from "./sign-in.js";

const MOST_SESSIONS = 40;
const REST_MS = 2000;
const CONNECTIONS = { live: "Live", silent: "Not answering", offline: "Offline, trying again" };

export function sidebar(signal) {
  const [sections, sessions] = [h("div.links"), h("div.links.sessions")];
  const search = h("input", {
    type: "search",
    placeholder: "Find a session",
    "aria-label": "Find a session",
    hidden: true,
  });
  const connection = h("p.connection", { role: "status" }, "Connecting");

  follow({ signal, into: sections, load: loadCounts, show: showSections, restMs: REST_MS });
  const reload = follow({
    signal,
    into: sessions,
    load: () => loadSessions(search),
    show: showSessions,
    restMs: REST_MS,
  });
  search.addEventListener("input", reload);
  events.addEventListener(
    "connection",
    ({ detail: state }) => {
      if (connection.textContent === CONNECTIONS[state]) return;
      connection.textContent = CONNECTIONS[state];
      connection.className = `connection ${state === "live" ? "good" : "bad"}`;
      document.getElementById("away").hidden = state === "live";
    },
    { signal },
  );

  const brand = h("a.brand", { href: "#/" }, h("img", { src: address("assets/icon.svg"), alt: "" }), "logic-actors");
  const foot = h("div.actions", connection, token() && h("button.small", { onclick: signOut }, "Sign out"));
  return [brand, sections, h("h2", "Sessions"), search, sessions, foot];
}

// The links must stay when the server is away, so a count that cannot be had is left out.
async function loadCounts() {
  const [review, cars] = await Promise.all(
    [get("review", { limit: 1 }), get("sidecars")].map((reply) => reply.catch(() => null)),
  );
  return { waiting: review?.total, connected: cars?.sidecars.filter((car) => car.connected).length };
}

function showSections({ waiting, connected }) {
  const section = (name, title, extra) =>
    h(
      "a",
      { href: link(name ? [name] : []), "aria-current": current().path[0] === name && "page" },
      h("span", title),
      extra,
    );
  return [
    section(undefined, "Overview"),
    section("projects", "Projects"),
    section("review", "Review", waiting > 0 && h("span.count.warn", { title: "Waiting for you" }, waiting)),
    section("sidecars", "Sidecars", connected > 0 && h("span.count", { title: "Connected" }, connected)),
  ];
}

async function loadSessions(search) {
  const { sessions } = await get("sessions");
  search.hidden = sessions.length < 10 && !search.value;
  const found = sessions.filter(({ session_id }) =>
    session_id.toLowerCase().includes(search.value.trim().toLowerCase()),
  );
  const latest = new Set(found.toSorted(byActivity).slice(0, MOST_SESSIONS));
  const rows = found.filter((session) => latest.has(session)).map((session) => [session.session_id, session.is_active]);
  return { rows, more: found.length - rows.length };
}

export const byActivity = (a, b) => (b.last_activity_iso ?? "").localeCompare(a.last_activity_iso ?? "");

function showSessions({ rows, more }) {
  const [section, open] = current().path;
  const row = ([id, active]) =>
    h(
      "a",
      { href: sessionLink(id, "rules"), title: id, "aria-current": section === "sessions" && id === open && "page" },
      h("span", id),
      active && h("span.pulse", { role: "img", "aria-label": "active" }),
    );
  return [rows.map(row), more > 0 && h("p.muted", `${more} older ones`), !rows.length && h("p.muted", "None")];
}
