// Follows the event stream. One tab holds it and tells the others: a browser opens only six
// connections to a host, so a stream in each tab would soon leave none for a click.

import { profile, request } from "./api.js";

const RETRY_MS = 1500;

/** `onNews` gets {waiting} whenever something has changed, or {problem} while there is no stream. */
export function follow(onNews) {
  const name = `memtend.events ${location.pathname} ${profile}`;
  if (!navigator.locks) return listen(onNews);
  const channel = new BroadcastChannel(name);
  let last = null;
  channel.onmessage = ({ data }) => {
    if (data !== "hello") onNews(data);
    else if (last) channel.postMessage(last);
  };
  channel.postMessage("hello");
  return navigator.locks.request(name, () =>
    listen((news) => {
      last = news;
      channel.postMessage(news);
      onNews(news);
    }),
  );
}

async function listen(onNews) {
  for (;;) {
    try {
      const reader = (await request("events")).body
        .pipeThrough(new TextDecoderStream())
        .getReader();
      let unread = "";
      for (let chunk; !(chunk = await reader.read()).done;) {
        const events = (unread + chunk.value).split("\n\n");
        unread = events.pop();
        const changed = events.findLast((event) => event.startsWith("event: changed\n"));
        if (changed) onNews(JSON.parse(changed.slice(changed.indexOf("{"))));
      }
    } catch (error) {
      // A stream that breaks off is no problem yet: the next try tells.
      if (error.code) onNews({ problem: error.code });
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
