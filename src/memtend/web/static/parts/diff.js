import { h } from "../dom.js";
import { markWords } from "./word-diff.js";

const HUNK = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const FOLD = /^\\ (and ([\d,]+) more lines.*)/; // stands for that many removed lines

/** `ifGone` is what becomes of a file that leaves its place. */
export function diffView(unified, ifGone = "deleted") {
  return parse(unified).map(({ before, after, lines }) => {
    const name = (after === "/dev/null" ? before : after).replace(/^[ab]\//, "");
    const fate = before === "/dev/null" ? "new file" : after === "/dev/null" ? ifGone : "";
    const isMemory = /^(memories\/)?(MEMORY|USER)\.md$/.test(name);
    const caption = h("figcaption", h("span", name), h("span", fate));
    return h(
      isMemory ? "figure.diff.prose" : "figure.diff.code",
      caption,
      rows(isMemory ? changedEntries(lines) : lines),
    );
  });
}

const marks = (line, tag) => line.map(({ text, isChanged }) => (isChanged ? h(tag, text) : text));

/** By the counts of each hunk: a line of text that looks like a header must stay a line of text. */
function parse(unified) {
  const files = [];
  let [oldLeft, newLeft] = [0, 0];
  for (const line of unified ? unified.split("\n") : []) {
    const [hunk, fold] = [HUNK.exec(line), FOLD.exec(line)];
    if (fold && oldLeft > 0) {
      oldLeft -= Number(fold[2].replaceAll(",", ""));
      files.at(-1).lines.push({ sign: "@", text: fold[1] });
    } else if (oldLeft > 0 || newLeft > 0) {
      oldLeft -= line[0] !== "+";
      newLeft -= line[0] !== "-";
      files.at(-1).lines.push({ sign: line[0], text: line.slice(1) });
    } else if (line.startsWith("--- ")) {
      files.push({ before: line.slice(4), after: "", lines: [] });
    } else if (line.startsWith("+++ ")) {
      files.at(-1).after = line.slice(4);
    } else if (hunk) {
      [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[3] ?? 1)];
      if (files.at(-1).lines.length)
        files.at(-1).lines.push({ sign: "@", text: `line ${hunk[2]}` });
    } else if (line) {
      files.at(-1)?.lines.push({ sign: "@", text: line });
    }
  }
  return files;
}

/** An entry stands alone, so its neighbours say nothing. A § is kept only between two that change. */
function changedEntries(lines) {
  const isInside = ({ sign }, at) => lines[at - 1]?.sign === sign && lines[at + 1]?.sign === sign;
  return lines.filter(
    (line, at) => "+-".includes(line.sign) && (line.text !== "§" || isInside(line, at)),
  );
}

function rows(lines) {
  const drawn = [];
  for (let at = 0; at < lines.length;) {
    const take = (sign) => {
      const texts = [];
      while (lines[at]?.sign === sign) texts.push(lines[at++].text);
      return texts;
    };
    const [gone, added] = [take("-"), take("+")];
    if (gone.length || added.length) {
      const [left, right] = markWords(gone, added);
      drawn.push(left.map((line) => row("removed", "−", marks(line, "del"))));
      drawn.push(right.map((line) => row("added", "+", marks(line, "ins"))));
    } else {
      const { sign, text } = lines[at++];
      drawn.push(sign === "@" ? row("gap", "⋯", text) : row("same", "", text));
    }
  }
  return drawn;
}

function row(kind, sign, content) {
  const spoken = (kind === "added" || kind === "removed") && h("span.unshown", `${kind}: `);
  return h(
    `div.line.${kind}`,
    h("span.sign", { "aria-hidden": true }, sign),
    h("span.text", spoken, content),
  );
}
