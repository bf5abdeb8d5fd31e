// A project's memories, or the global ones: search, correct, pin and forget.

import { get, post, remove } from "./api.js";
import { h } from "./dom.js";
import { ago } from "./format.js";
import { follow, refresh } from "./live.js";
import { link, param } from "./route.js";
import { action, badge, card, confirmFirst, empty, pageLink, searchField } from "./widgets.js";

/** With no project, the global ones. `prefix` keeps its parameters apart from those of another list on the page. */
export function memories(title, project, signal, prefix = "") {
  const [q, before] = [`${prefix}q`, `${prefix}before`];
  const [into, outcome] = [h("div"), h("div.outcome", { role: "status" })];

  function show({ memories: found, more }) {
    const go = (label, id) => pageLink(label, { [before]: id }, prefix + label);
    const none = param(q) || param(before) ? empty("Nothing matches") : empty("No memories", advice(project));
    return [
      found.length ? found.map((memory) => row(memory, outcome)) : none,
      (more || param(before)) &&
        h("footer", h("span"), param(before) && go("Newest", ""), more && go("Older", found.at(-1).id)),
    ];
  }

  const load = () => get("memories", { project, q: param(q), before: param(before) }, signal);
  follow({ signal, into, load, show });
  const search = searchField(q, `Search ${title.toLowerCase()}`, "Words, or #id", signal, before);
  return card([h("h2", title), search], outcome, into);
}

const advice = (project) =>
  h("p", "Agents leave them with ", h("code", "remember"), project ? "." : ", for every project at once.");

function row(memory, outcome) {
  const { id, kind, text, agent, visibility, disputed, time } = memory;
  const button = (label, onclick) => h("button.small", { onclick, "data-key": `${label} ${id}` }, label);
  const pin = (pinned) => action(outcome, () => post(`memories/${id}/pin`, { pinned }).then(() => void refresh()));
  const toggles = { normal: ["Pin", true], pinned: ["Unpin", false], excluded: ["Include", false] };
  const [label, pinned] = toggles[visibility];
  return h(
    "div.memory",
    { "data-id": id },
    h("p", text),
    h(
      "div.actions",
      h(
        "p.chips.muted.grow",
        `#${id} · ${kind} ·`,
        h("bdi", agent),
        "·",
        ago(time),
        visibility !== "normal" && badge("plain", visibility),
        disputed && h("a", { href: link(["review"]) }, badge("warn", "disputed")),
      ),
      h(
        "div.actions",
        button("Correct", () => correct(memory)),
        button(label, pin(pinned)),
        button("Forget", () => forget(memory, outcome)),
      ),
    ),
  );
}

function correct({ id, text }) {
  const area = h("textarea", { rows: 5, "aria-label": "What is true now" }, text);
  confirmFirst({
    title: `Correct #${id}`,
    detail: [area, h("p.muted", "The old text stays in history, and is never recalled.")],
    verb: "Save",
    tone: "primary",
    work: () => post(`memories/${id}/correct`, { text: area.value }).then(refresh),
  });
}

function forget({ id, text }, outcome) {
  async function work() {
    const { released, erased } = await remove(`memories/${id}`);
    const remarks = [
      released && `#${released}, which disputed #${id}, now stands.`,
      !erased && `#${id} is out of use, but could not yet be cleared from the files. The next write tries again.`,
    ];
    outcome.replaceChildren(...remarks.filter(Boolean).map((remark) => h("p.notice", remark)));
    refresh();
  }
  const detail = [
    h("blockquote", text),
    h("p", "It goes for good, with its earlier versions. Audit logs are not rewritten."),
  ];
  confirmFirst({ title: `Forget #${id}?`, detail, verb: "Forget", work });
}
