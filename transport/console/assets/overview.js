// Every session, and the latest calls in all of them.

import { get, serverUrl, token } from "./api.js";
import { callFeed } from "./calls.js";
import { h } from "./dom.js";
import { ago, number } from "./format.js";
import { follow } from "./live.js";
import { sessionLink } from "./route.js";
import { byActivity } from "./sidebar.js";
import { badge, card, empty, heading, shellCommand, table, tokenAdvice } from "./widgets.js";

const MOST_ROWS = 50;

export function overview(signal) {
  const into = h("div");
  follow({ signal, into, load, show });
  return [
    heading("Overview", "What the agents on this store are doing."),
    h("div.split.even", card("Sessions", into), callFeed(null, signal)),
  ];
}

async function load(signal) {
  const { sessions } = await get("sessions", {}, signal);
  const latest = sessions.toSorted(byActivity).slice(0, MOST_ROWS);
  const rows = latest.map((each) => ({
    id: each.session_id,
    calls: each.calls_last_hour,
    last: each.last_activity_iso,
    active: each.is_active,
  }));
  return { rows, more: sessions.length - rows.length };
}

function show({ rows, more }) {
  if (!rows.length) {
    return empty(
      "No agent has called yet",
      h("p", "Run this in a project to connect Codex or Claude Code. The session appears here with its first call."),
      token() && tokenAdvice(),
      shellCommand(`logic-actors install my-project ${serverUrl}`),
      h("p", "Any other MCP client takes the URL ", h("code", `${serverUrl}/sessions/my-project/`), "."),
    );
  }
  const row = ({ id, calls, last, active }) =>
    h(
      "tr",
      h("td", h("a.id.row-link", { href: sessionLink(id, "rules") }, id)),
      h("td.figure", number(calls)),
      h("td.muted.tight", active ? badge("good", "active") : ago(last)),
    );
  return [
    table(["Session", "Agents' calls, last hour", "Last used"], rows.map(row)),
    more > 0 && h("footer.muted", `The sidebar's search finds the ${number(more)} older ones.`),
  ];
}
