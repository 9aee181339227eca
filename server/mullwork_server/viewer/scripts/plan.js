// A plan as a graph, top to bottom. Positions are percentages of the width, so nothing is measured.

import { el, svg } from "./dom.js";
import { statusIcon } from "./icons.js";
import { groupBy, nameOf } from "./run.js";

const CARD_HEIGHT = 84;
const LAYER_HEIGHT = 110;
const MIN_CARD_WIDTH = 136;
// An edge that crosses a layer gets a lane there. This is its width relative to a card's.
const LANE = 0.5;

export const hasPlan = (run) => run.steps.some((step) => step.after.length) || run.steps.filter((step) => step.planned_by).length > 1;

export function planView(run) {
  const needed = new Set(run.steps.flatMap((step) => step.after));
  const members = run.steps.filter((step) => step.after.length || step.planned_by || needed.has(step.id));
  const plans = [...groupBy(members, (step) => step.parent)].map(([parent, steps]) => [
    parent && el("h3", nameOf(run.byId.get(parent))),
    graph(run, steps),
  ]);
  return el("div.plans", { role: "listbox", "aria-label": "Plan" }, plans);
}

function graph(run, steps) {
  const layers = layered(steps);
  const widest = Math.max(...layers.map(breadth));
  layers.forEach((layer) => place(layer, widest));
  const nodes = layers.flat();
  const height = (layers.length - 1) * LAYER_HEIGHT + CARD_HEIGHT;
  const edges = nodes.flatMap((node) => node.inputs.map((input) => edge(input, node)));
  return el("div.graph", { "--height": `${height}px`, "--min-width": `${widest * MIN_CARD_WIDTH}px`, "--max-width": `${widest * 340}px` },
    svg("svg", { class: "edges", viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": true }, edges),
    nodes.filter((node) => node.step).map((node) => card(run, node)));
}

/** Each step goes one layer below its deepest dependency. Transitive dependencies get no edge. */
function layered(steps) {
  const layers = [];
  const nodes = new Map();
  const add = (node) => ((layers[node.depth] ??= []).push(node), node);
  for (const step of steps) {
    // A step that a revision added comes below that revision. The first plan has no card.
    const needs = [...step.after, step.planned_by].map((id) => nodes.get(id)).filter(Boolean);
    const implied = new Set(needs.flatMap((need) => [...need.above]));
    const depth = Math.max(-1, ...needs.map((need) => need.depth)) + 1;
    const inputs = needs.filter((need) => !implied.has(need)).map((from) => {
      while (from.depth < depth - 1) from = add({ depth: from.depth + 1, inputs: [from] });
      return from;
    });
    nodes.set(step.id, add({ step, depth, inputs, above: new Set([...implied, ...needs]) }));
  }
  return layers;
}

const shareOf = (node) => (node.step ? 1 : LANE);
const breadth = (layer) => layer.reduce((sum, node) => sum + shareOf(node), 0);

/** Order a layer by where its inputs are, so that few edges cross, and spread it out. */
function place(layer, widest) {
  const pull = (node) => node.inputs.reduce((sum, input) => sum + input.x, 0) / (node.inputs.length || 1);
  layer.sort((one, other) => pull(one) - pull(other));
  const unit = 100 / breadth(layer);
  let left = 0;
  for (const node of layer) {
    Object.assign(node, { x: left + (shareOf(node) * unit) / 2, width: 100 / widest });
    left += shareOf(node) * unit;
  }
}

function edge(from, to) {
  const top = from.depth * LAYER_HEIGHT + CARD_HEIGHT;
  const bottom = to.depth * LAYER_HEIGHT;
  const middle = (top + bottom) / 2;
  const lane = to.step ? "" : `v${CARD_HEIGHT}`;
  return svg("path", { d: `M${from.x} ${top}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${bottom}${lane}` });
}

function card(run, { step, x, width, depth, inputs }) {
  // The branch that writes the answer has no summary, so show its chosen attempt's.
  const shown = step.summary ? step : run.rowsUnder(step.id).findLast((each) => each.won) ?? run.rowsUnder(step.id).at(-1) ?? step;
  const needs = step.after.map((id) => run.byId.get(id)).filter(Boolean).map((need) => nameOf(need).split(" (")[0]).join(", ");
  const box = { "--x": `${x}%`, "--y": `${depth * LAYER_HEIGHT}px`, "--width": `${width}%`, "--height": `${CARD_HEIGHT}px` };
  return el(`div.card.${step.won ? "won" : ""}.${inputs.length ? "entered" : ""}.${step.kind}.${step.dropped_by ? "struck" : ""}`,
    { role: "option", "data-step": shown.id, "aria-description": needs ? `After ${needs}` : null, ...box },
    statusIcon(run.statusOf(shown)),
    el("span.words",
      el("span.name.clamped", nameOf(step)),
      el("span.clamped.said.muted", step.fate && [el("span.tag", step.fate), " "], run.summaryOf(shown)),
      needs && step.planned_by && el("span.needs.muted", { "aria-hidden": true }, `needs ${needs}`)));
}
