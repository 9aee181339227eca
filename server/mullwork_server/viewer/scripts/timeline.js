// Every call and check in time, with its tokens and cost.

import { el } from "./dom.js";
import { count, dollars, duration, tokensInOut, tokensOf } from "./format.js";
import { nameOf } from "./run.js";

const TIMED = ["model", "tool", "check", "effect"];

export function timelineView(run) {
  const steps = run.steps.filter((step) => TIMED.includes(step.kind));
  steps.sort((one, other) => one.started - other.started);
  const end = steps.reduce((latest, step) => Math.max(latest, run.endOf(step)), 0.001);
  const priced = steps.some((step) => typeof step.spend?.usd === "number");
  return el(`div.timeline.${priced ? "priced" : ""}`, { role: "listbox", "aria-label": "Timeline" },
    el("div.row.axis", { "aria-hidden": true },
      el("span"), el("span.ends", el("span", "0"), el("span", duration(end))),
      el("span.figure.took", "time"), el("span.figure", "tokens"), priced && el("span.figure", "cost")),
    steps.map((step) => timelineRow(run, step, end, priced)));
}

function timelineRow(run, step, end, priced) {
  const seconds = run.endOf(step) - step.started;
  const status = run.statusOf(step);
  const branch = run.pathTo(step).findLast((each) => each.kind === "branch");
  const rating = run.byId.get(step.parent)?.kind === "rating";
  const what = rating ? "rating" : step.label || (branch ? "" : nameOf(step));
  // Until a call ends, its spend is only what was reserved for it.
  const spend = status === "running" ? null : step.spend;
  const about = spend?.estimated ? "≈" : "";
  const span = { "--from": `${(100 * step.started) / end}%`, "--length": `${(100 * seconds) / end}%` };
  return el("div.row", { role: "option", "data-step": step.id },
    el("span.gist", branch && el("span.name", nameOf(branch), " "), what),
    el("span.track", el(`span.bar.${step.kind}.${status}`, span)),
    el("span.figure.took", duration(seconds)),
    el("span.figure", { title: spend && tokensInOut(spend) }, spend && about + count(tokensOf(spend))),
    priced && el("span.figure", typeof spend?.usd === "number" && about + dollars(spend.usd)));
}
