// Memories that dispute one on record, for a person to settle.

import { get, post } from "./api.js";
import { h } from "./dom.js";
import { ago } from "./format.js";
import { follow, refresh } from "./live.js";
import { link } from "./route.js";
import { action, card, empty, heading } from "./widgets.js";

export function review(signal) {
  const into = h("div.stack");
  const outcome = h("div.muted", { role: "status", tabindex: "-1" });

  const decide = (decision, { queued, live }) =>
    action(outcome, async () => {
      await post(`review/${queued.id}`, { decision }).finally(refresh);
      outcome.focus({ preventScroll: true }); // Its button is about to go.
      return decision === "accept"
        ? `#${queued.id} replaces #${live.id}.`
        : `#${queued.id} is discarded, and #${live.id} stays.`;
    });

  function dispute({ queued, live }) {
    const button = (decision, label) =>
      h(
        decision === "accept" ? "button.primary" : "button",
        { onclick: decide(decision, { queued, live }), "data-key": `${decision} ${queued.id}` },
        label,
      );
    return card(
      h("h2", live.project ? h("a", { href: link(["projects", live.project]) }, live.project) : "All projects"),
      h(
        "div.body",
        h("div.versus", side("On record", live), side("New", queued)),
        h("div.actions", button("accept", "Accept the new one"), button("reject", "Reject it")),
      ),
    );
  }

  function show({ disputes, total }) {
    if (!total)
      return h(
        "section.card",
        empty(
          "Nothing to review",
          h("p", "When an agent remembers something that contradicts a memory on record, it waits here for you."),
          h("p", "Imported transcripts are reviewed with ", h("code", "logic-actors review --candidates"), "."),
        ),
      );
    return [
      disputes.map(dispute),
      total > disputes.length && h("p.muted", `${total - disputes.length} more wait behind these.`),
    ];
  }

  follow({ signal, into, show, load: () => get("review", {}, signal) });
  return [heading("Review", "Until you choose, agents see the memory on record, marked as disputed.", outcome), into];
}

const side = (title, { id, text, agent, time }) =>
  h("div", h("p.muted", h("strong", title), ` · #${id} · ${agent} · `, ago(time)), h("blockquote", text));
