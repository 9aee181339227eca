// Answers that are patches. A diff of two patches is unreadable, so their results are compared.

export const FILE_MARK = "\u00a7\u00a0";

export const isPatch = (text) => /^(--- .*\n\+\+\+ |diff --git )/.test(text);

/** The lines of the files after each of two patches, as far as either patch shows them. */
export function patchedLines(one, other) {
  const patches = [one, other].map(readPatch);
  const names = [...new Set(patches.flatMap((patch) => [...patch.keys()]))];
  return patches.map((patch) => names.flatMap((name) => {
    const original = new Map(patches.flatMap((each) => [...(each.get(name)?.original ?? [])]));
    const places = patches.flatMap((each) => [...(each.get(name)?.added.keys() ?? [])]);
    const numbers = [...new Set([...original.keys(), ...places])].sort((a, b) => a - b);
    const own = patch.get(name);
    const lines = numbers.flatMap((number, at) => [
      ...(at && numbers[at - 1] < number - 1 ? ["⋯"] : []),
      ...(own?.added.get(number) ?? []),
      ...(original.has(number) && !own?.removed.has(number) ? [original.get(number)] : []),
    ]);
    return [FILE_MARK + name, ...lines];
  }));
}

/** For each file, by the original's line numbers: its lines, those removed, and those put before. */
function readPatch(text) {
  const files = new Map();
  const lines = text.split(/\r?\n/);
  let file = null;
  let number = 0;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    const hunk = line.match(/^@@ -(\d+)/);
    if (line.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ") && lines[at + 2]?.startsWith("@@")) {
      file = { original: new Map(), removed: new Set(), added: new Map() };
      files.set(lines[++at].replace(/^\+\+\+ (b\/)?/, ""), file);
    } else if (hunk) {
      number = Number(hunk[1]);
    } else if (file && line[0] === "+") {
      if (!file.added.has(number)) file.added.set(number, []);
      file.added.get(number).push(line.slice(1));
    } else if (file && (line[0] === "-" || line[0] === " ")) {
      if (line[0] === "-") file.removed.add(number);
      file.original.set(number++, line.slice(1));
    }
  }
  return files;
}
