// A trace, indexed for drawing.

const OWN_ROW = new Set(["branch", "planned", "approval", "tool", "message"]);

export class Run {
  constructor(trace) {
    this.trace = trace;
    this.result = trace.result;
    this.running = trace.result.status === "running";
    this.steps = trace.steps;
    this.byId = new Map(this.steps.map((step) => [step.id, step]));
    this.children = groupBy(this.steps, (step) => step.parent);
  }

  /** The steps that the tree draws under a step. At the top, that is every one. */
  rowsUnder(id) {
    return (this.children.get(id) ?? []).filter((step) => id === null || OWN_ROW.has(step.kind));
  }

  /** The calls and checks that a branch made itself, those of its ratings included. */
  workOf(step) {
    return (this.children.get(step.id) ?? []).flatMap((child) => {
      if (child.kind === "rating") return this.workOf(child).map((call) => ({ ...call, label: "rating" }));
      return OWN_ROW.has(child.kind) || child.kind === "attempt" ? [] : [child];
    });
  }

  /** The steps above this one, from the top down. */
  pathTo(step) {
    const path = [];
    while ((step = this.byId.get(step.parent))) path.unshift(step);
    return path;
  }

  /** The step to show first: the one that best explains the verdict. */
  get highlight() {
    const rows = this.steps.filter((step) => step.parent === null || OWN_ROW.has(step.kind));
    const failed = rows.filter((step) => this.statusOf(step) === "failed");
    // If the winner of a rejected run passed, what failed last is the holdout.
    if (this.result.verdict === "rejected" && failed.length && !this.running) {
      return failed.findLast((step) => step.won) ?? failed.at(-1);
    }
    const asking = rows.find((step) => step.kind === "approval");
    if (asking) return asking;
    if (this.result.status === "failed" && failed.length) return failed.at(-1);
    const winner = rows.findLast((step) => step.won);
    // A lone answer repeats what is shown above it; the call that wrote it says more.
    if (winner?.kind === "attempt") return rows.findLast((step) => step.kind === "model") ?? winner;
    return winner ?? failed[0] ?? rows[0];
  }

  /** passed, failed, inconclusive, running, pending, dropped or plain. */
  statusOf(step) {
    if (step.kind === "planned") return step.dropped_by ? "dropped" : "pending";
    if (step.state === "pending") return "pending";
    if (step.state === "started") return this.running ? "running" : "dropped";
    if (step.state === "failed") return "failed";
    if (["passed", "failed", "inconclusive"].includes(step.outcome)) return step.outcome;
    return step.state === "dropped" ? "dropped" : "plain";
  }

  /** How a step went, in a line. */
  summaryOf(step) {
    return step.summary || { running: "under way", dropped: "cut short" }[this.statusOf(step)] || "";
  }

  endOf(step) {
    return step.ended ?? Math.max(step.started, this.result.usage.seconds);
  }
}

export const nameOf = (step) =>
  subjectOf(step) || step.label || { model: "model call", message: "message" }[step.kind] || step.kind;

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** A shell's command, or the file that was edited. */
function subjectOf({ kind, label, arguments: given }) {
  if (kind !== "tool") return "";
  if (label === "shell" && given?.command) return `$ ${String(given.command).slice(0, 200)}`;
  return label === "edit_file" && given?.path ? `edit ${given.path}` : "";
}
