// Each correction: the check that failed, and what the model changed for it.

import { diffBlock, textBlock } from "./blocks.js";
import { el } from "./dom.js";
import { statusIcon } from "./icons.js";
import { nameOf } from "./run.js";

// Later ones are listed, and show their diff when selected.
const MAX_DIFFS = 40;

export const correctionsOf = (run) =>
  run.steps.filter((step) => step.answer !== null && run.byId.has(step.revises));

export function correctionsView(run) {
  return el("div", { role: "listbox", "aria-label": "Corrections" }, correctionsOf(run).map((step, at) => {
    const earlier = run.byId.get(step.revises);
    const side = (each) => el("span.line", statusIcon(run.statusOf(each)), el("span.name", nameOf(each)), el("span.clamped.said.muted", run.summaryOf(each)));
    return el("div.correction", { role: "option", "data-step": step.id },
      side(earlier), at < MAX_DIFFS && correction(run, step), side(step));
  }));
}

export function correction(run, step) {
  const earlier = run.byId.get(step.revises);
  return [earlier.feedback && textBlock(earlier.feedback, "failure"), diffBlock(earlier.answer ?? "", step.answer)];
}
