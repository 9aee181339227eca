// One step in full: its feedback, its prompts and its replies.

import { textBlock } from "./blocks.js";
import { correction } from "./corrections.js";
import { el, scrollBox } from "./dom.js";
import { dollars, duration, plural, tokensInOut } from "./format.js";
import { scoreMeter, statusIcon } from "./icons.js";
import { nameOf } from "./run.js";

const OPEN_CALLS = 4;

export function detailOf(run, step) {
  const work = run.workOf(step);
  const path = run.pathTo(step).map(nameOf);
  const earlier = step.answer !== null && run.byId.get(step.revises);
  const said = [step, ...work].some((each) => each.reply.trim() === step.answer?.trim());
  return [
    el("div.title",
      path.length > 0 && el("p.muted.path", path.join(" › ")),
      el("h2.line", statusIcon(run.statusOf(step)), el("span.name", nameOf(step)), scoreMeter(step.score)),
      el("p.facts", [!step.reply && step.summary !== step.feedback && run.summaryOf(step), step.fate, step.why, ...costOf(run, step)].map((fact) => fact && el("span", fact)))),
    part("Planned", step.instruction),
    revision(run, step),
    earlier && [el("h3", `Correction of ${nameOf(earlier)}`), correction(run, step)],
    part(earlier ? "Feedback on the correction" : "Feedback", step.feedback, step.outcome === "passed" ? "" : "failure"),
    !earlier && !said && part(work.length ? "Answer" : "Text", step.answer),
    exchange(step),
    work.map((each, at) => workItem(run, each, step, at < OPEN_CALLS)),
  ];
}

/** What a revision of a plan changed, or which revision dropped or added this step. */
function revision(run, step) {
  const causeOf = (reviser) => reviser?.after.map((id) => run.byId.get(id)).find(Boolean);
  const listed = (title, steps) => steps.length > 0 && [el("h3", title), steps.map((each) => textBlock(each.instruction))];
  const cause = causeOf(run.byId.get(step.dropped_by ?? step.planned_by));
  return [
    cause && [el("h3", `${step.dropped_by ? "Dropped" : "Added"} after ${nameOf(cause)}`), textBlock(cause.answer || run.summaryOf(cause))],
    listed("Dropped", run.steps.filter((each) => each.dropped_by === step.id)),
    listed(causeOf(step) ? "Added" : "Steps", run.steps.filter((each) => each.planned_by === step.id)),
  ];
}

function costOf(run, step) {
  const spend = run.statusOf(step) === "running" ? null : step.spend;
  const timed = step.ended !== null && step.ended - step.started >= 0.001;
  return [step.model, spend && tokensInOut(spend), dollars(spend?.usd), timed && duration(step.ended - step.started)];
}

function workItem(run, step, branch, open) {
  const feedback = step.feedback !== branch.feedback && step.feedback;
  const facts = [step.kind !== "model" && run.summaryOf(step), ...costOf(run, step)].filter(Boolean).join(" · ");
  const name = step.kind === "check" ? `${nameOf(step)} check` : nameOf(step);
  const title = [statusIcon(run.statusOf(step)), el("span.name", name), el("span.said.muted", facts)];
  const body = [exchange(step), part("Feedback", feedback, "failure")].flat(Infinity).filter(Boolean);
  if (!body.length) return el("div.work", el("p.line", title));
  return el("details.work", { open: open ? "" : null }, el("summary.line", title), body);
}

function exchange(step) {
  const earlier = step.prompt.slice(0, -1);
  return [
    step.prompt.length > 0 && [
      el("h3", "Prompt"),
      earlier.length > 0 && el("details.earlier", el("summary", plural(earlier.length, "earlier message")), earlier.map(turn)),
      turn(step.prompt.at(-1)),
    ],
    step.label === "shell" && typeof step.arguments?.command === "string"
      ? part("Command", step.arguments.command)
      : part("Arguments", step.arguments && JSON.stringify(step.arguments, null, 2)),
    part("Reasoning", step.reasoning),
    part(step.kind === "model" ? "Reply" : "Result", step.reply),
  ];
}

function turn({ role, content, tool_calls: calls = [] }) {
  const lines = [content, ...calls.map((call) => `${call.name}(${JSON.stringify(call.arguments)})`)];
  return scrollBox("pre.turn", el("span.role", role), lines.filter(Boolean).join("\n"));
}

const part = (title, text, tone) => text && [el("h3", title), textBlock(text, tone)];
