// Talks to the server. The page's own URL says where that is, and carries the token if one is needed.

const here = new URL(import.meta.url);

export function address(path, params = {}) {
  const url = new URL(`../${path}${here.search}`, here);
  const given = Object.entries(params).filter(([, value]) => value !== null && value !== undefined && value !== "");
  url.search = [here.search, new URLSearchParams(given).toString()].filter(Boolean).join("&");
  return url;
}

export const serverUrl = new URL("../..", here).href.replace(/\/$/, "");

export const get = (path, params, signal) => request(address(`api/${path}`, params), { signal });
export const remove = (path) => request(address(`api/${path}`), { method: "DELETE" });
export const post = (path, body = {}) =>
  request(address(`api/${path}`), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error("The server cannot be reached.");
  }
  const body = await response.json().catch(() => ({}));
  if (response.status === 401) throw new Error("Open this page with ?token= and what `logic-actors token` prints.");
  if (!response.ok) throw new Error(body.message ?? `The server answered ${response.status}.`);
  return body;
}
