// Each correction: the check that failed, and what the model changed for it.

import { el } from "./dom.js";
import { standingIcon } from "./marks.js";
import { nameOf } from "./run.js";
import { diffBlock, textBlock } from "./texts.js";

// Later ones are listed, and show their diff when selected.
const MOST_DIFFS = 40;

export const correctionsOf = (run) =>
  run.steps.filter((step) => step.answer !== null && run.byId.has(step.revises));

export function correctionsView(run) {
  return el("div", { role: "listbox", "aria-label": "Corrections" }, correctionsOf(run).map((step, at) => {
    const earlier = run.byId.get(step.revises);
    const side = (each) => el("span.line", standingIcon(run.standing(each)), el("span.name", nameOf(each)), el("span.gist", run.words(each)));
    return el("div.correction", { role: "option", "data-step": step.id },
      side(earlier), at < MOST_DIFFS && correction(run, step), side(step));
  }));
}

export function correction(run, step) {
  const earlier = run.byId.get(step.revises);
  return [earlier.feedback && textBlock(earlier.feedback, "failure"), diffBlock(earlier.answer ?? "", step.answer)];
}
