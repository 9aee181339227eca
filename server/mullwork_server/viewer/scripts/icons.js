// The badges, icons and meters that every view uses.

import { el, svg } from "./dom.js";

const VERDICTS = {
  verified: "It passed every check given, and none was a model's opinion.",
  judged: "It passed, but a model's opinion is part of that.",
  agreed: "There was no check; samples agreed on it.",
  unchecked: "No check vouches for it.",
  rejected: "It failed a check or the holdout. It is the best attempt.",
};

const STROKES = {
  passed: "M4.7 8.3l2.3 2.3 4.3-4.9",
  failed: "M5.4 5.4l5.2 5.2M10.6 5.4l-5.2 5.2",
  inconclusive: "M8 4.6v4M8 11.3v.1",
  dropped: "M5 8h6",
  running: "M8 2a6 6 0 0 1 6 6",
};

export function verdictBadge(verdict) {
  const known = Object.hasOwn(VERDICTS, verdict);
  return el("span.verdict", { "data-verdict": verdict, title: known ? VERDICTS[verdict] : null }, verdict);
}

/** A shape as well as a colour, so that it reads without colour too. */
export function statusIcon(status) {
  const plain = status === "plain";
  const ring = status === "running" || status === "pending";
  const name = plain ? { "aria-hidden": true } : { role: "img", "aria-label": status };
  return svg("svg", { class: `icon ${status}`, viewBox: "0 0 16 16", ...name }, [
    svg("circle", { cx: 8, cy: 8, r: plain ? 4 : ring ? 6 : 8 }),
    svg("path", { d: STROKES[status] ?? "" }),
  ]);
}

export function scoreMeter(score) {
  if (typeof score !== "number") return null;
  const share = `${Math.max(0, Math.min(1, score)) * 100}%`;
  return el("span.score", { title: "score", "--share": share }, el("span.meter"), score.toFixed(2));
}
