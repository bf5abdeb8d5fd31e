// Asks for the token when the server wants one, and keeps it out of the address.

import { keepToken, token } from "./api.js";
import { fill, h } from "./dom.js";
import { card, problem, shellCommand } from "./widgets.js";

const REFUSALS = {
  token_required: "That token was not accepted.",
  outside_token: "That token opens one session only. The console needs the admin token.",
};

/** A link may bring the token as `?token=`, in which a "+" is no space. */
export function takeTokenFromAddress() {
  const given = new URLSearchParams(location.search.replaceAll("+", "%2B")).get("token");
  if (given === null) return;
  keep(given);
  history.replaceState(null, "", location.pathname + location.hash);
}

// A header cannot hold other characters, and no token has them.
const keep = (text) => keepToken(text.trim().replace(/[^ -~]/g, "?"));

export function showSignIn(refusal) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  function submit(event) {
    event.preventDefault();
    keep(input.value);
    location.reload();
  }
  const form = h(
    "form.body",
    { onsubmit: submit },
    token() && problem(REFUSALS[refusal]),
    h("p", "This server needs its admin token. To print it, run this where the server runs:"),
    shellCommand("logic-actors token"),
    h("label.field", h("span", "Token", h("span.muted", "kept until this tab is closed")), input),
    h("div.actions", h("button.primary", "Sign in")),
  );
  keepToken(null);
  fill(document.body, h("main.sign-in", card("Sign in to logic-actors", form)));
  input.focus();
}

export function signOut() {
  keepToken(null);
  location.reload();
}
