// The search tree, with scores and the winning path.

import { el } from "./dom.js";
import { scoreMeter, statusIcon } from "./icons.js";
import { nameOf } from "./run.js";

// Deeper rows stop moving right, so that they still fit a narrow panel.
const MAX_GUIDES = 8;

export function treeView(run, { folded }) {
  const rows = [];
  function add(parent, guides) {
    const siblings = run.rowsUnder(parent);
    const lastWinner = siblings.findLastIndex((step) => step.won);
    siblings.forEach((step, at) => {
      // The guide line to later siblings is highlighted if a winner is among them.
      const onward = at === siblings.length - 1 ? "" : at < lastWinner ? "through.lit" : "through";
      const own = parent === null ? [] : [...guides, onward];
      const below = run.rowsUnder(step.id);
      const open = below.length ? !folded.has(step.id) : null;
      rows.push(treeRow(run, step, own, open, open && below.some((child) => child.won)));
      if (open) add(step.id, own);
    });
  }
  add(null, []);
  return el("div.tree", { role: "tree", "aria-label": "Steps" }, rows);
}

function treeRow(run, step, guides, open, hasWinningChild) {
  const status = run.statusOf(step);
  const shown = guides.slice(-MAX_GUIDES);
  const earlier = run.byId.get(step.revises);
  const attributes = { role: "treeitem", "data-step": step.id, "aria-level": guides.length + 1, "aria-expanded": open };
  return el(`div.row.${step.won ? "won" : ""}.${step.dropped_by ? "struck" : ""}`, attributes,
    shown.map((kind, at) => el(`span.guide.${kind}.${at === shown.length - 1 ? "elbow" : ""}`)),
    el(`span.node.${open ? "through" : ""}.${hasWinningChild ? "lit" : ""}`, statusIcon(status)),
    el("span.words",
      el("span.line",
        el("span.name", nameOf(step)),
        step.won && !hasWinningChild && open !== false && el("span.tag.chosen", "chosen"),
        earlier && earlier.id !== step.parent && el("span.tag", `revises ${nameOf(earlier)}`),
        step.fate && el("span.tag", step.fate),
        step.why && el("span.tag", step.why)),
      el("span.clamped.said", run.summaryOf(step), status === "failed" && !step.error && cause(step)),
      step.error && el("code.clamped.error", step.error)),
    scoreMeter(step.score),
    el("span.fold", { "aria-hidden": true, "data-fold": open === null ? null : "" }));
}

/** The start of the failing check's feedback, without a line that only repeats its summary. */
function cause({ feedback, summary }) {
  const lines = feedback.slice(0, 400).split("\n").filter((line) => !line.includes(summary.slice(0, 40)));
  const words = lines.join(" ").trim();
  return words && el("span.cause", ` · ${words}`);
}
