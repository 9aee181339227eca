// The top of the page: the verdict, the cost and the answer.

import { textBlock } from "./blocks.js";
import { el } from "./dom.js";
import { count, dollars, duration, tokensInOut, tokensOf } from "./format.js";
import { statusIcon, verdictBadge } from "./icons.js";

export function heading({ strategy, task, result }) {
  const { status, checked_by: checks = [] } = result;
  const facts = [
    strategy && el("span.strategy", strategy),
    checks.length > 0 && el("span", `checked by ${checks.join(", ")}`),
    ...Object.entries(result.usage?.by_model ?? {}).map(([model, used]) =>
      el("span", `${model}: ${used.usd === null ? `${count(tokensOf(used))} tokens` : dollars(used.usd)}`)),
    result.run_id && el("span.id", `run ${result.run_id}`),
  ];
  return [
    el("div.outcome",
      el("h1",
        status && status !== "completed" && el("span.status", { "data-status": status }, status === "running" && statusIcon("running"), status),
        result.verdict && (result.answer || status === "completed") && verdictBadge(result.verdict),
        el("span.reason", result.detail)),
      task && el("p.task", { tabindex: 0 }, task),
      el("p.facts", facts)),
    result.usage && costs(result.usage),
  ];
}

function costs(usage) {
  const about = usage.estimated ? "≈" : "";
  const figure = (name, value, title) => el("div", { title }, el("dt", name), el("dd", value));
  return el("dl.costs",
    figure(usage.calls === 1 ? "call" : "calls", count(usage.calls)),
    figure("tokens", about + count(tokensOf(usage)), tokensInOut(usage)),
    usage.usd === null ? figure("no price", "–", "The model's price is not known.") : figure("cost", about + dollars(usage.usd)),
    figure("time", duration(usage.seconds)));
}

/** `lines` is the result's short trace, shown when the steps are not available. */
export function answerOf({ answer, data = {}, notes = [], status, verdict, truncated }, lines) {
  const rows = Array.isArray(data.items) && data.items.every((item) => item?.file) ? data.items : [];
  const title = status === "running" ? "Best so far" : verdict === "rejected" ? "Best attempt" : "Answer";
  const block = rows.length ? fileTable(rows) : answer && textBlock(answer);
  return [
    block && el("div.caption", el("h2", rows.length ? "Files" : title), !truncated && copyButton(answer, block)),
    block,
    data.tally && tally(data.tally, data.opinions ?? {}),
    data.measured?.summary && el("p.note", `Measured: ${data.measured.summary}`),
    notes.map((note) => el("p.note", note)),
    lines.length > 0 && [el("div.caption", el("h2", "Steps")), textBlock(lines.join("\n"))],
  ];
}

function copyButton(text, block) {
  async function copy({ target }) {
    try {
      await navigator.clipboard.writeText(text);
      target.textContent = "Copied";
    } catch {
      // A host's frame may not be allowed the clipboard.
      getSelection().selectAllChildren(block);
      target.textContent = "Selected";
    }
  }
  return el("button.quiet", { click: copy }, "Copy");
}

function tally(votes, opinions) {
  const groups = Object.entries(votes).sort((one, other) => other[1] - one[1]);
  const all = groups.reduce((sum, [, number]) => sum + number, 0);
  return el("table.tally", { "aria-label": "Votes" }, groups.map(([answer, number]) =>
    el("tr",
      el("th", { scope: "row" }, answer),
      el("td", el("span.score", { "--share": `${(100 * number) / all}%` }, el("span.meter"), `${number} of ${all}`)),
      el("td.muted", el("span.clamped", Object.hasOwn(opinions, answer) && String(opinions[answer]))))));
}

function fileTable(items) {
  return el("div.files", { tabindex: 0 }, el("table", items.map((item) =>
    el("tr",
      el("th", { scope: "row" }, item.file),
      el("td", verdictBadge(item.verdict)),
      el("td", el("code", item.answer), item.verdict !== "verified" && el("div.muted", item.detail))))));
}
