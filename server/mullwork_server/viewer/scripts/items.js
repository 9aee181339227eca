// A batch's files or rows: a list to filter, with the rejected ones first.

import { el, scrollBox } from "./dom.js";
import { count } from "./format.js";
import { verdictBadge } from "./icons.js";

const LISTED_AT_ONCE = 200;

export const itemsOf = ({ data = {} }) => (Array.isArray(data.items) && data.items.every((item) => item?.file) ? data.items : []);

const urgency = ({ verdict, answer, checked_by: checks, unread }) =>
  verdict === "rejected" ? 0 : unread || (verdict === "unchecked" && (!answer || checks?.length)) ? 1 : 2;

export const rejectedFirst = (items) => [...items].sort((one, other) => urgency(one) - urgency(other));

const cellsOf = (item) => Object.values(item.row ?? {}).map((cell) => (typeof cell === "string" ? cell : JSON.stringify(cell))).join(" · ");

/** `filter` outlives the list, which is drawn again while the run goes on. `open` is null if there are no steps to show. */
export function itemList(items, filter, open, saved) {
  const sorted = rejectedFirst(items);
  const box = scrollBox("div.files");
  const verdicts = [...new Set(sorted.map((item) => item.verdict))];
  const buttons = [null, ...verdicts].map((verdict) => {
    const number = verdict ? items.filter((item) => item.verdict === verdict).length : items.length;
    return el("button.quiet", { click: () => draw({ verdict }), "data-shows": verdict ?? "" }, `${verdict ?? "all"} ${count(number)}`);
  });
  const search = el("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the items", value: filter.text, input: () => draw({ text: search.value }) });

  function draw(change) {
    Object.assign(filter, { limit: LISTED_AT_ONCE }, change);
    const text = filter.text.trim().toLowerCase();
    const holdsText = (item) => !text || [item.file, cellsOf(item), item.answer, item.detail].join("\n").toLowerCase().includes(text);
    const found = sorted.filter((item) => (!filter.verdict || item.verdict === filter.verdict) && holdsText(item));
    const rest = found.length - filter.limit;
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.shows === (filter.verdict ?? ""));
    box.replaceChildren(el("div",
      el("table", found.slice(0, filter.limit).map((item) => itemRow(item, open, saved))),
      !found.length && el("p.muted", "No item matches."),
      rest > 0 && el("button.quiet", { click: () => draw({ limit: filter.limit + LISTED_AT_ONCE }) }, `${count(rest)} more`)));
  }

  draw(filter.limit ? { limit: filter.limit } : {});
  return el("div.items", el("div.filters", buttons, search), box);
}

function itemRow(item, open, saved) {
  // A click that ends a selection of text, or is on the row's download, is not meant for the row.
  const click = open && (({ target }) => getSelection().isCollapsed && !target.closest(".patch") && open(item.file));
  return el("tr", { click },
    el("th", { scope: "row" }, open ? el("button.opens", item.file) : item.file, item.row && el("div.muted.clamped", cellsOf(item).slice(0, 300))),
    el("td", verdictBadge(item.verdict)),
    el("td", el("code", item.answer), (item.verdict !== "verified" || item.unread) && el("div.muted", item.detail), saved(item.patch_path)));
}
