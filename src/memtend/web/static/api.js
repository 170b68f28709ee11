// The JSON API. Addresses are relative, so that a proxy may serve the panel below a path.

const address = new URL(location.href);
const TOKEN_KEY = `memtend.token ${address.pathname}`;

export const profile = address.searchParams.get("profile");
let givenToken = address.searchParams.get("token");

if (givenToken) {
  try {
    // Unlike a cookie, this is private to our port.
    localStorage.setItem(TOKEN_KEY, givenToken);
    givenToken = null;
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  } catch {
    // Storage is turned off, so the token stays in the address.
  }
}

function token() {
  try {
    return givenToken ?? localStorage.getItem(TOKEN_KEY) ?? "";
  } catch {
    return "";
  }
}

export class Refusal extends Error {
  constructor({ code, error, suggestions = [], data = {} }) {
    super(error);
    Object.assign(this, { code, suggestions, data });
  }
}

export async function request(path, query = {}, body = undefined) {
  const given = Object.entries({ ...query, profile }).filter(([, value]) => value != null);
  const headers = { Authorization: `Bearer ${encodeURIComponent(token())}` };
  if (body) headers["Content-Type"] = "application/json";
  const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  const reply = await fetch(`api/${path}?${new URLSearchParams(given)}`, options).catch(() => null);
  if (reply?.ok) return reply;
  const unanswered = {
    code: "UNREACHABLE",
    error: "The server did not answer.",
    suggestions: ["Check that memtend serve still runs. History shows what was done."],
  };
  const envelope = await reply?.json().catch(() => null);
  throw new Refusal(envelope?.code ? envelope : unanswered);
}

export const get = async (path, query) => (await (await request(path, query)).json()).data;
export const post = async (path, body) => (await (await request(path, {}, body)).json()).data;
