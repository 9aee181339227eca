// The page's state (tab, selected step, folded rows), and drawing the page from that and the trace.

import { correctionsOf, correctionsView } from "./corrections.js";
import { detailOf } from "./detail.js";
import { byId, el, paint } from "./dom.js";
import { itemsOf, rejectedFirst } from "./items.js";
import { hasPlan, planView } from "./plan.js";
import { Run } from "./run.js";
import { answerOf, heading } from "./summary.js";
import { timelineView } from "./timeline.js";
import { treeView } from "./tree.js";

const VIEWS = [
  { name: "Plan", fits: hasPlan, draw: planView },
  { name: "Tree", fits: () => true, draw: treeView },
  { name: "Corrections", fits: (run) => correctionsOf(run).length > 0, draw: correctionsView },
  { name: "Timeline", fits: () => true, draw: timelineView },
];

/** The steps of a larger batch are drawn for one item at a time. */
const MAX_ITEMS_DRAWN = 50;

export class Viewer {
  run = null;
  /** Null until the reader picks one. Until then the page picks it. */
  tab = null;
  selected = null;
  folded = new Set();
  /** Saves a file, given its name and its bytes in base 64. Null if the page cannot. */
  download = null;
  #filter = { verdict: null, text: "", limit: 0 };
  #trace = null;
  #item = null;
  #revision = 0;

  show(trace) {
    const first = !this.run?.steps.length;
    this.#trace = trace;
    this.#index();
    const openItem = trace.steps.length ? (file) => this.#open(file) : null;
    const { answer, data, notes, status, verdict } = trace.result;
    document.title = [trace.strategy, status === "completed" ? verdict : status, "Mullwork"].filter(Boolean).join(" · ");
    paint(byId("heading"), [trace.task, trace.strategy, trace.result], () => heading(trace));
    const lines = trace.steps.length ? [] : trace.result.trace ?? [];
    paint(byId("answer"), [answer, data, notes, status, verdict, lines, trace.patches], () => answerOf(trace, lines, { download: this.download, filter: this.#filter, openItem }));
    byId("steps").hidden = !trace.steps.length;
    this.#draw();
    if (first) this.#reveal();
  }

  notice(text) {
    byId("notice").hidden = !text;
    paint(byId("notice"), text, () => el("span", text));
  }

  openTab(name) {
    this.tab = name;
    this.#draw();
    byId("view").scrollTop = 0;
    this.#reveal();
  }

  select(id) {
    this.tab ??= this.#views().current.name;
    if (id !== this.selected) byId("detail").scrollTop = 0;
    this.selected = id;
    this.#draw();
  }

  fold(id, folded) {
    this.folded[folded ? "add" : "delete"](id);
    this.#revision++;
    this.select(id);
  }

  #index() {
    const items = itemsOf(this.#trace.result);
    let { steps } = this.#trace;
    if (items.length > MAX_ITEMS_DRAWN) {
      const top = this.#topOf(this.#item ?? rejectedFirst(items)[0].file) ?? steps[0];
      steps = steps.filter((step) => step === top || step.id.startsWith(`${top.id}.`));
    }
    this.run = new Run({ ...this.#trace, steps });
    this.#revision++;
  }

  #topOf(file) {
    return this.#trace.steps.find((step) => step.parent === null && step.label === file);
  }

  /** Show an item's steps, from the answer that it ended with. */
  #open(file) {
    const top = this.#topOf(file);
    this.notice(top ? "" : `No work was done on ${file}.`);
    if (!top) return;
    this.#item = file;
    this.#index();
    this.folded.delete(top.id);
    const own = this.run.steps.filter((step) => step.id.startsWith(`${top.id}.`));
    this.selected = (own.findLast((step) => step.won && step.kind === "branch") ?? top).id;
    this.openTab("Tree");
    byId("steps").scrollIntoView({ block: "nearest" });
  }

  #views() {
    const offered = VIEWS.filter((view) => view.fits(this.run));
    // A plan's graph is complete only once the run has ended.
    const name = this.tab ?? (this.run.running ? "Tree" : offered[0].name);
    return { offered, current: offered.find((view) => view.name === name) ?? offered[0] };
  }

  #draw() {
    const { run } = this;
    const step = run.byId.get(this.selected) ?? run.highlight;
    if (!step) return;
    const { offered, current } = this.#views();
    const focusIn = ["tabs", "view"].find((id) => byId(id).contains(document.activeElement));
    paint(byId("tabs"), [offered, current], () => offered.map((view) => tabButton(view, view === current)));
    byId("view").setAttribute("aria-label", current.name);
    paint(byId("view"), [current, this.#revision], () => current.draw(run, this));
    paint(byId("detail"), [step, run.workOf(step), run.statusOf(step)], () => detailOf(run, step));
    markSelected(run, step);
    if (focusIn) byId(focusIn).querySelector(":is([data-step], [data-tab])[tabindex='0']")?.focus({ preventScroll: true });
  }

  /** Scroll the view, and not the page or the host around it, to the selected step. A plan is read from its top. */
  #reveal() {
    const view = byId("view");
    const row = view.querySelector("[aria-selected=true]:not(.card)")?.getBoundingClientRect();
    const frame = view.getBoundingClientRect();
    if (row && (row.bottom > frame.bottom || row.top < frame.top)) view.scrollTop += row.top - frame.top - frame.height / 2;
  }
}

function tabButton({ name }, current) {
  const state = { "aria-selected": current, tabindex: current ? 0 : -1 };
  return el("button", { role: "tab", "aria-controls": "view", "data-tab": name, ...state }, name);
}

/** Mark the step's row, or else its nearest ancestor's or its first call's. That row is the view's one tab stop. */
function markSelected(run, step) {
  const view = byId("view");
  const rowOf = ({ id }) => view.querySelector(`[data-step="${CSS.escape(id)}"]`);
  const row = [step, ...run.pathTo(step).reverse(), ...run.workOf(step)].map(rowOf).find(Boolean);
  const stop = row ?? view.querySelector("[data-step]");
  for (const old of view.querySelectorAll("[data-step][tabindex='0']")) {
    old.removeAttribute("aria-selected");
    old.tabIndex = -1;
  }
  row?.setAttribute("aria-selected", true);
  if (stop) stop.tabIndex = 0;
}
