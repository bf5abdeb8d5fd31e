// The address after `#` holds all that is on screen, so any view can be linked to, reloaded or gone back to.

export function current() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path: path.split("/").filter(Boolean).map(decode), params: new URLSearchParams(query.join("?")) };
}

function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export const param = (name) => current().params.get(name) ?? "";

export function link(path, params = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return `#/${path.map((part) => encodeURIComponent(part.toWellFormed())).join("/")}${query && "?"}${query}`;
}

export const sessionLink = (session, tab, params) => link(["sessions", session, tab], params);

/** This view, with some parameters changed. An empty one is dropped. */
export function changed(params) {
  const route = current();
  return link(route.path, { ...Object.fromEntries(route.params), ...params });
}

/** For typing, which should not fill the browser's history. */
export const replace = (params) => location.replace(changed(params));
