// What differs between two lists, by their longest common subsequence.

// Past this many comparisons the differing middle is shown as replaced whole.
const MAX_CELLS = 1_000_000;

/** [{sign: " " | "-" | "+", text}], with the removals of a change before its additions. */
export function changesBetween(before, after) {
  let head = 0;
  let tail = 0;
  const shorter = Math.min(before.length, after.length);
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    ...signed(" ", before.slice(0, head)),
    ...aligned(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...signed(" ", before.slice(before.length - tail)),
  ];
}

const signed = (sign, texts) => texts.map((text) => ({ sign, text }));

function aligned(before, after) {
  if (before.length * after.length > MAX_CELLS) return [...signed("-", before), ...signed("+", after)];
  const width = after.length + 1;
  const common = new Uint16Array((before.length + 1) * width);
  const at = (i, j) => common[i * width + j];
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      const same = before[i] === after[j];
      common[i * width + j] = same ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const changes = [];
  let i = 0;
  let j = 0;
  while (i < before.length && j < after.length) {
    if (before[i] === after[j]) {
      changes.push({ sign: " ", text: before[i++] });
      j++;
    } else if (at(i + 1, j) >= at(i, j + 1)) changes.push({ sign: "-", text: before[i++] });
    else changes.push({ sign: "+", text: after[j++] });
  }
  return [...changes, ...signed("-", before.slice(i)), ...signed("+", after.slice(j))];
}
