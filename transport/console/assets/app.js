// Starts the console, and shows the view that the address names.

import { fill, h } from "./dom.js";
import { updateAges } from "./format.js";
import * as live from "./live.js";
import { overview } from "./overview.js";
import { projects } from "./projects.js";
import { review } from "./review.js";
import { current } from "./route.js";
import { sessionPage } from "./session.js";
import { sidebar } from "./sidebar.js";
import { sidecars } from "./sidecars.js";
import { showSignIn, takeTokenFromAddress } from "./sign-in.js";
import { empty } from "./widgets.js";

const main = document.getElementById("main");
const signedIn = new AbortController();
let shown = { key: null, controller: new AbortController() };

function view([section, name, tab], signal) {
  if (!section || (section === "sessions" && !name)) return overview(signal);
  if (section === "sessions") return sessionPage(name, tab ?? "rules", signal);
  if (section === "projects") return projects(name, signal);
  if (section === "review") return review(signal);
  if (section === "sidecars") return sidecars(signal);
  return empty("There is no such page", h("a", { href: "#/" }, "Go to the overview"));
}

// A change of parameters alone is the view's own business.
function navigate() {
  const { path } = current();
  const key = JSON.stringify(path);
  if (key === shown.key) return;
  shown.controller.abort();
  shown = { key, controller: new AbortController() };
  document.title = `${path[1] ?? path[0] ?? "overview"} · logic-actors`;
  const hadFocus = main.contains(document.activeElement);
  fill(main, view(path, shown.controller.signal));
  if (hadFocus && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
  window.scrollTo(0, 0);
}

function askForToken({ detail }) {
  signedIn.abort();
  shown.controller.abort();
  showSignIn(detail);
}

function shortcut(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea")) return;
  const search = main.querySelector("[type=search]") ?? document.querySelector("[type=search]:not([hidden])");
  if (!search) return;
  event.preventDefault();
  search.focus();
}

document.getElementById("skip").addEventListener("click", () => main.focus());
document.addEventListener("keydown", shortcut);
window.addEventListener("hashchange", navigate, { signal: signedIn.signal });
window.addEventListener("refused", askForToken, { once: true });
takeTokenFromAddress();
setInterval(updateAges, 20000);
fill(document.getElementById("sidebar"), sidebar(signedIn.signal));
navigate();
live.start(signedIn.signal);
