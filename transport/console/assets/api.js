// Talks to the server. The token is kept for this tab only: a cookie would reach every port of the host.

const here = new URL(import.meta.url);
const TOKEN = "logic-actors token";

export const token = () => sessionStorage.getItem(TOKEN);
export const keepToken = (text) => (text ? sessionStorage.setItem(TOKEN, text) : sessionStorage.removeItem(TOKEN));

export function address(path, params = {}) {
  const url = new URL(`../${path}`, here);
  const given = Object.entries(params).filter(([, value]) => value !== null && value !== undefined && value !== "");
  url.search = new URLSearchParams(given);
  return url;
}

export const serverUrl = new URL("../..", here).href.replace(/\/$/, "");
export const sessionPath = (session, rest) => `sessions/${encodeURIComponent(session)}/${rest}`;

export const get = (path, params, signal) => request(address(`api/${path}`, params), { signal });
export const remove = (path) => request(address(`api/${path}`), { method: "DELETE" });
export const post = (path, body = {}) =>
  request(address(`api/${path}`), { method: "POST", body: JSON.stringify(body) });

/** Throws an error with the server's `code`. A refused token also sends `refused` to the window. */
async function request(url, options) {
  const headers = { "Content-Type": "application/json", ...(token() && { Authorization: `Bearer ${token()}` }) };
  let response;
  try {
    response = await fetch(url, { ...options, headers });
  } catch {
    throw new Error("The server cannot be reached.");
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  const code = body?.error;
  if (code === "token_required" || code === "outside_token")
    window.dispatchEvent(new CustomEvent("refused", { detail: code }));
  throw Object.assign(new Error(body?.message ?? `The server's answer (${response.status}) cannot be read.`), { code });
}
