// Which words differ between the lines that leave and the lines that arrive.

const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}\p{M}_]+(?:[.,:]\d+)*|[^\S\n]+|[^]/gu;
const MOST_COMPARISONS = 2_000_000;
const LEAST_IN_COMMON = 0.3;

/** For each side, its lines as lists of {text, isChanged}. Unrelated texts get no marks. */
export function markWords(oldLines, newLines) {
  const sides = [oldLines, newLines].map((lines) => lines.join("\n").match(WORD) ?? []);
  const same = common(...sides);
  const size = (words) => words.join("").replace(/\s/g, "").length;
  const shared = size(sides[0].filter((_, at) => same[0].has(at)));
  const isRelated = shared > LEAST_IN_COMMON * Math.min(...sides.map(size));
  return [oldLines, newLines].map((lines, side) =>
    isRelated
      ? intoLines(sides[side], same[side])
      : lines.map((text) => [{ text, isChanged: false }]),
  );
}

/** The positions, on each side, of a longest common subsequence. */
function common(a, b) {
  const same = [new Set(), new Set()];
  const pair = (i, j) => (same[0].add(i), same[1].add(j));
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < endA && start < endB && a[start] === b[start]; start++) pair(start, start);
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) pair(--endA, --endB);
  const [rows, columns] = [endA - start, endB - start];
  if (rows * columns > MOST_COMPARISONS) return same;
  const table = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      const isSame = a[start + i] === b[start + j];
      table[i][j] = isSame ? table[i + 1][j + 1] + 1 : Math.max(table[i + 1][j], table[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < rows && j < columns;) {
    if (a[start + i] === b[start + j]) pair(start + i++, start + j++);
    else if (table[i + 1][j] >= table[i][j + 1]) i++;
    else j++;
  }
  return same;
}

function intoLines(words, same) {
  const lines = [[]];
  words.forEach((text, at) => {
    if (text === "\n") return lines.push([]);
    const isBetweenChanges = !text.trim() && !same.has(at - 1) && !same.has(at + 1);
    const isChanged = !same.has(at) || isBetweenChanges;
    const last = lines.at(-1).at(-1);
    if (last?.isChanged === isChanged) last.text += text;
    else lines.at(-1).push({ text, isChanged });
  });
  return lines;
}
