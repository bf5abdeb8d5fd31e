// The sidecars, and the commands that each obeys.

import { get, post, serverUrl, token } from "./api.js";
import { h, kept, redraw } from "./dom.js";
import { ago, counted } from "./format.js";
import { follow } from "./live.js";
import { sessionLink } from "./route.js";
import {
  action,
  badge,
  card,
  empty,
  fields,
  heading,
  itemLinks,
  problem,
  shellCommand,
  tokenAdvice,
} from "./widgets.js";

const TONES = { Attached: "good", Tentative: "good", Idle: "warn", Disconnected: "plain" };

export function sidecars(signal) {
  const into = h("div.cards");
  // A card outlives each refresh, so that what was typed in it, and the last result, stay.
  const cards = new Map();

  function show(rows) {
    for (const row of rows) {
      if (!cards.has(row.instance_id)) cards.set(row.instance_id, sidecarCard(row));
      cards.get(row.instance_id).update(row);
    }
    return rows.length
      ? rows.map((row) => cards.get(row.instance_id).element)
      : h("section.card", empty("No sidecar is connected"));
  }

  const steady = ({ last_seen_epoch, disconnected_seconds_ago, ...row }) => row;
  follow({ signal, into, show, load: async () => (await get("sidecars", {}, signal)).sidecars.map(steady) });
  return [
    heading(
      "Sidecars",
      "The server cannot see your code. A sidecar runs beside it, and reads tracked files and bound code.",
    ),
    into,
    howToStart(),
  ];
}

function howToStart() {
  const header = token() ? ' -H "Authorization: Bearer $LOGIC_TOKEN"' : "";
  const commands = [
    `curl -fO${header} ${serverUrl}/agents/bootstrap/sidecar/logicar.py &&`,
    `uv run logicar.py --remote ${serverUrl} --session my-project`,
  ];
  return card(
    "Start a sidecar",
    h(
      "div.body",
      token() && tokenAdvice(),
      h("p", "Run this in the project's folder:"),
      shellCommand(commands.join("\n")),
    ),
  );
}

function sidecarCard({ instance_id, session_id }) {
  const key = (name) => ({ "data-key": `${instance_id} ${name}` });
  const [title, facts, output] = [h("header"), h("div"), h("div.output", { role: "status" })];
  const session = h("input", {
    value: session_id,
    placeholder: "Session id",
    "aria-label": "Session id",
    spellcheck: "false",
    ...key("session"),
  });
  const client = h(
    "select",
    { "aria-label": "Client", ...key("client") },
    h("option", { value: "codex" }, "Codex"),
    h("option", { value: "claude" }, "Claude Code"),
  );

  const send = (command, args = () => ({})) =>
    action(output, async () =>
      describe((await post(`sidecars/${encodeURIComponent(instance_id)}/command`, { command, args: args() })).result),
    );
  const button = (label, command, args) => h("button", { onclick: send(command, args), ...key(command) }, label);
  const chosen = () => ({ client: client.value });
  const controls = h(
    "fieldset",
    h("div.actions", button("Check bindings", "check_bindings"), button("Write Cursor rules", "write_bootstrap")),
    h(
      "form.actions",
      { onsubmit: send("set_session", () => ({ session: session.value.trim() })) },
      session,
      h("button", key("attach"), "Attach"),
    ),
    h(
      "div.actions",
      client,
      button("Register", "add_tool", chosen),
      button("List", "list_tools", chosen),
      button("Unregister", "remove_tool", chosen),
    ),
  );

  function update(row) {
    const { bindings } = row;
    controls.hidden = !row.connected;
    redraw(title, h("h2.id", row.workdir || instance_id), badge(TONES[row.state], row.state));
    redraw(
      facts,
      fields(
        [
          "Session",
          row.session_id
            ? h("a", { href: sessionLink(row.session_id, "rules", { kind: "code_binding" }) }, row.session_id)
            : "None. Attach it to one.",
        ],
        ["Machine", [row.local, row.pid && `pid ${row.pid}`].filter(Boolean).join(", ")],
        row.connected ? ["Connected", ago(row.connected_at_epoch)] : ["Left", ago(row.disconnected_at_epoch)],
        [
          "Bindings",
          bindings && [
            `${bindings.checked} checked, ${bindings.moved} moved, `,
            bindings.stale ? badge("warn", `${bindings.stale} stale`) : "0 stale",
            ", ",
            ago(bindings.epoch),
          ],
        ],
        ["Last command", row.last_command_name && [h("code", row.last_command_name), `: ${row.last_command_summary}`]],
      ),
    );
  }
  return { update, element: kept(h("section.card", title, h("div.body", facts, controls, output))) };
}

function describe({ command, ok, session, message, error, result }) {
  const { shell, stdout, stderr, checked, moved, stale, written_files, kept_files } = result ?? {};
  const links = (ids) => ids?.length > 0 && itemLinks(session, ids);
  return [
    !ok && problem(message ?? error ?? "The command failed."),
    shell && h("pre", [`$ ${shell}`, stdout, stderr].filter(Boolean).join("\n")),
    ok && command === "set_session" && h("p", session ? `Attached to ${session}.` : "Detached."),
    checked !== undefined && [
      h("p", `Checked ${counted(checked, "binding")}.`),
      fields(["Moved", links(moved)], ["Stale", links(stale)]),
    ],
    written_files && h("pre", written_files.map((file) => `wrote ${file}`).join("\n")),
    kept_files?.length > 0 && h("pre", kept_files.map((file) => `kept ${file}, which differs from ours`).join("\n")),
  ];
}
