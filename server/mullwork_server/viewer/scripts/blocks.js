// Blocks of text: plain, as a patch, or as the difference between two answers.

import { copiesAs } from "./clipboard.js";
import { changesBetween } from "./diff.js";
import { el, scrollBox } from "./dom.js";
import { plural } from "./format.js";
import { FILE_MARK, isPatch, patchedLines } from "./patches.js";

const CONTEXT_LINES = 3;
const LINE_CLASS = { "-": "removed", "+": "added", "@": "skipped" };

/** `exact` is what a copy of a whole patch gives. */
export function textBlock(text, tone = "", exact = text) {
  if (!isPatch(text)) return scrollBox(`pre.${tone}`, text);
  const lineClass = (line) => (/^(---|\+\+\+) /.test(line) ? "skipped" : LINE_CLASS[line[0]] ?? "");
  const block = scrollBox("pre.lines", linesOf(text).map((line) => el(`span.${lineClass(line)}`, line || " ")));
  return copiesAs(block, exact);
}

export function diffBlock(before, after) {
  // An edit that could not be applied is kept as the model wrote it, and has no lines to compare.
  if (isPatch(after) && !isPatch(before)) return textBlock(after);
  const sides = isPatch(after) ? patchedLines(before, after) : [before, after].map(linesOf);
  const lines = changesBetween(...sides);
  if (lines.every((line) => line.sign === " ")) return el("p.muted", "The answer came back unchanged.");
  markWords(lines);
  const rows = [];
  let hidden = 0;
  const flush = () => hidden && rows.push(el("span.skipped", plural(hidden, "unchanged line")));
  lines.forEach((line, at) => {
    const near = lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1);
    const namesFile = line.text.startsWith(FILE_MARK);
    if (!namesFile && near.every((each) => each.sign === " ")) return hidden++;
    flush();
    hidden = 0;
    if (namesFile) return rows.push(el("span.name", line.text.slice(FILE_MARK.length)));
    const tag = { "-": "del", "+": "ins", " ": "span" }[line.sign];
    rows.push(el(`${tag}.${LINE_CLASS[line.sign] ?? ""}`, line.words ?? (line.text || " ")));
  });
  flush();
  return scrollBox("pre.lines.diff", rows);
}

const linesOf = (text) => text.replace(/\r?\n$/, "").split(/\r?\n/);

/** Where as many lines were added as removed, highlight the words that differ. */
function markWords(lines) {
  const signs = lines.map((line) => line.sign).join("");
  for (const { 1: removed, 2: added, index } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      const pair = [lines[at], lines[at + removed.length]];
      const words = changesBetween(...pair.map((line) => line.text.match(/[\p{L}\p{N}_]+|\s+|./gsu) ?? []));
      if (!words.some((word) => word.sign === " " && word.text.trim())) continue;
      for (const line of pair) {
        const own = words.filter((word) => word.sign === " " || word.sign === line.sign);
        line.words = own.map((word) => (word.sign === " " ? word.text : el("mark", word.text)));
      }
    }
  }
}
