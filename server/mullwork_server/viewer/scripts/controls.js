// The pointer and the keyboard, after the ARIA patterns for tabs, trees and lists.

import { byId } from "./dom.js";

const PAGE_ROWS = 10;

export function listen(viewer) {
  byId("tabs").addEventListener("click", ({ target }) => target.dataset.tab && viewer.openTab(target.dataset.tab));
  byId("view").addEventListener("click", ({ target }) => {
    const row = target.closest("[data-step]");
    if (!row) return;
    const folds = "fold" in target.dataset;
    if (folds) viewer.fold(row.dataset.step, row.getAttribute("aria-expanded") === "true");
    else viewer.select(row.dataset.step);
    if (target.closest("pre[tabindex]")) return; // The reader means to scroll this box.
    if (!folds && isStacked()) byId("detail").scrollIntoView({ block: "nearest" });
    byId("view").querySelector("[aria-selected=true]")?.focus({ preventScroll: true, focusVisible: false });
  });
  onKey(byId("tabs"), (key, tab) => keyInTabs(viewer, key, tab));
  onKey(byId("view"), (key, target) => target.matches("[data-step]") && keyInView(viewer, key, target));
  onKey(byId("detail"), (key) => key === "Escape" && focusOn(byId("view").querySelector("[data-step][tabindex='0']")));
}

const isStacked = () => byId("detail").offsetTop > byId("views").offsetTop;

/** `handle` says whether it used the key. */
function onKey(region, handle) {
  region.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (handle(event.key, event.target)) event.preventDefault();
  });
}

function focusOn(node) {
  node?.focus({ preventScroll: true });
  node?.scrollIntoView({ block: "nearest", inline: "nearest" });
  return true;
}

function keyInTabs(viewer, key, tab) {
  const tabs = [...byId("tabs").children];
  const at = tabs.indexOf(tab);
  const to = { ArrowRight: (at + 1) % tabs.length, ArrowLeft: at - 1, Home: 0, End: -1 }[key];
  if (to !== undefined) viewer.openTab(tabs.at(to).dataset.tab);
  return to !== undefined;
}

function keyInView(viewer, key, row) {
  const id = row.dataset.step;
  if (key === "Enter" || key === " ") {
    viewer.select(id);
    return focusOn(byId("detail"));
  }
  const expanded = row.getAttribute("aria-expanded");
  if ((key === "ArrowLeft" && expanded === "true") || (key === "ArrowRight" && expanded === "false")) {
    viewer.fold(id, key === "ArrowLeft");
    return true;
  }
  const rows = [...byId("view").querySelectorAll("[data-step]")];
  const at = rows.indexOf(row);
  const inTree = row.hasAttribute("aria-level");
  const parent = () => rows.findIndex((each) => each.dataset.step === viewer.run.byId.get(id).parent);
  const to = {
    ArrowDown: () => at + 1,
    ArrowUp: () => at - 1,
    ArrowRight: () => (inTree && !expanded ? at : at + 1),
    ArrowLeft: () => (!inTree ? at - 1 : parent() < 0 ? at : parent()),
    PageDown: () => at + PAGE_ROWS,
    PageUp: () => at - PAGE_ROWS,
    Home: () => 0,
    End: () => rows.length,
  }[key];
  if (!to) return false;
  const next = rows[Math.max(0, Math.min(rows.length - 1, to()))];
  viewer.select(next.dataset.step);
  return focusOn(next);
}
