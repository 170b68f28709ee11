import { h } from "../dom.js";
import { day, now, number } from "../words.js";

const [WIDTH, HEIGHT] = [400, 64];

/** Steps, as a file keeps its size until the next write. */
export function sizeChart(sizes, chars, ceiling) {
  if (!sizes.length)
    return h("p.dim.small", "Its size over time appears after an audit or a change.");
  const points = sizes.map(({ at, chars }) => [Date.parse(at), chars]);
  points.push([Math.max(now(), points.at(-1)[0] + 1), chars]);
  const [start, end] = [points[0][0], points.at(-1)[0]];
  const top = 1.05 * Math.max(ceiling, ...points.map(([, size]) => size));
  const x = (time) => ((WIDTH * (time - start)) / (end - start)).toFixed(1);
  const y = (size) => (HEIGHT * (1 - size / top)).toFixed(1);
  const line = `M0 ${y(points[0][1])}${points.map(([time, size]) => `H${x(time)}V${y(size)}`).join("")}`;
  const label = `Size over time: ${number(points[0][1])} characters on ${day(start)}, and ${number(chars)} now`;
  return h(
    "figure.chart",
    h(
      "svg",
      {
        viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": label,
      },
      h("path.area", { d: `${line}V${HEIGHT}H0Z` }),
      h("path.ceiling", { d: `M0 ${y(ceiling)}H${WIDTH}` }),
      h("path.size", { d: line }),
    ),
    h("figcaption", h("span", day(start)), h("span", "now")),
  );
}
