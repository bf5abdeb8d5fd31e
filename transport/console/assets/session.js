// One session: whether its rules hold, its tabs, and reset and delete.

import { get, post, remove, sessionPath } from "./api.js";
import { callFeed } from "./calls.js";
import { h } from "./dom.js";
import { graph } from "./graph.js";
import { history } from "./history.js";
import { follow, refresh } from "./live.js";
import { sessionLink } from "./route.js";
import { rules } from "./rules.js";
import { verdict } from "./verdict.js";
import { whatIf } from "./what-if.js";
import { banner, confirmFirst, empty, heading } from "./widgets.js";

const TABS = new Map([
  ["rules", ["Rules", rules]],
  ["graph", ["Graph", graph]],
  ["what-if", ["What if", whatIf]],
  ["history", ["History", history]],
  ["calls", ["Calls", (session, signal) => callFeed(session, signal, 200)]],
]);

const OUTDATED_MS = 1000;

// The last verdict stays up while the next tab loads, so the page does not jump.
let last = { session: null };

export function sessionPage(session, tab, signal) {
  if (last.session !== session)
    last = {
      session,
      status: h("div.verdict", { role: "status" }, banner("plain", "Checking the rules")),
      about: h("span"),
    };
  const { status, about } = last;
  const looks = new EventTarget();

  async function load() {
    const askedAt = performance.now();
    const tell = (found) => looks.dispatchEvent(new CustomEvent("health", { detail: { askedAt, ...found } }));
    const health = await get(sessionPath(session, "health"), {}, signal).catch((error) => {
      tell({});
      throw error;
    });
    if (health.outdated) setTimeout(() => document.hidden || reload(), OUTDATED_MS);
    tell({ revision: health.revision, doubts: JSON.stringify([health.stale, Boolean(health.unseen)]) });
    return health;
  }

  function show(health) {
    about.textContent = `Revision ${health.revision}`;
    refresh(); // The other views mark items from this verdict.
    return verdict(session, health);
  }
  // The tab asks first, so that it need not wait for the solver.
  const content = TABS.get(tab)?.[1](session, signal, looks) ?? empty("There is no such tab");
  const reload = follow({ signal, session, into: status, load, show });

  const tabLink = ([name, [title]]) =>
    h("a", { href: sessionLink(session, name), "aria-current": name === tab && "page" }, title);
  return [
    heading(
      session,
      about,
      h("button", { onclick: () => reset(session) }, "Reset"),
      h("button", { onclick: () => erase(session) }, "Delete"),
    ),
    status,
    h("nav.tabs", { "aria-label": "Session" }, [...TABS].map(tabLink)),
    content,
  ];
}

function reset(session) {
  const wipe = h("input", { type: "checkbox" });
  confirmFirst({
    title: `Reset ${session}?`,
    detail: [
      h("p", "This removes all its rules, concepts and bindings. History stays, so an agent can restore them."),
      h("label.check", wipe, "Also delete the audit log, for good"),
    ],
    verb: "Reset",
    work: () => post(sessionPath(session, "reset"), { wipe_logs: wipe.checked }).then(refresh),
  });
}

function erase(session) {
  confirmFirst({
    title: `Delete ${session}?`,
    detail: h(
      "p",
      "Its rules, history and audit log go for good. Memories and checkpoints belong to projects, and stay.",
    ),
    verb: "Delete",
    work: () => remove(`sessions/${encodeURIComponent(session)}`).then(() => location.assign("#/")),
  });
}
