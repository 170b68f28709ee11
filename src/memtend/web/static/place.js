// Where the panel is, kept in the address as #page?name=value.

export function here() {
  const [page, query] = location.hash.slice(1).split("?");
  return { page: page || "inbox", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(page, params = {}) {
  const query = new URLSearchParams(params).toString();
  return `#${page}${query && "?"}${query}`;
}

/** Without a new step for the Back button. */
export const moveTo = (page, params) => history.replaceState(null, "", link(page, params));

export const isNarrow = () => matchMedia("(max-width: 860px)").matches;
