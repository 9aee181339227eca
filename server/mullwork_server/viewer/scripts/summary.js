// The top of the page: the verdict, the cost and the answer.

import { textBlock } from "./blocks.js";
import { copyButton } from "./clipboard.js";
import { el, escaped, scrollBox } from "./dom.js";
import { count, dollars, duration, tokensInOut, tokensOf } from "./format.js";
import { statusIcon, verdictBadge } from "./icons.js";
import { itemList, itemsOf } from "./items.js";

export function heading({ strategy, task, result }) {
  const { status, checked_by: checks = [] } = result;
  const facts = [
    strategy && el("span.strategy", strategy),
    checks.length > 0 && el("span", `checked by ${checks.join(", ")}`),
    result.workspace && el("span.workspace", `in ${result.workspace}`),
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
      task && scrollBox("p.task", task),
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
export function answerOf({ result, patches = {} }, lines, { download, filter, openItem }) {
  const { answer, data = {}, notes = [], status, verdict, truncated } = result;
  const rows = itemsOf(result);
  const title = status === "running" ? "Best so far" : verdict === "rejected" ? "Best attempt" : "Answer";
  const patchAt = (path) => (Object.hasOwn(patches, path) ? patches[path] : null);
  const saved = (path) => typeof path === "string" && patchFile(path, patchAt(path), download);
  // Only the trace has the text that applies to a file which is not UTF-8.
  const exact = rows.length || !data.answer_differs ? answer : patchAt(data.patch_path)?.text;
  const block = rows.length ? itemList(rows, filter, openItem, saved) : answer && textBlock(answer, "", exact);
  return [
    status === "waiting" && Array.isArray(data.waiting) && waitingCalls(data.waiting),
    block && el("div.caption", el("h2", rows.length ? (rows[0].row ? "Rows" : "Files") : title), !truncated && exact && copyButton(exact, block)),
    block,
    saved(data.patch_path),
    typeof data.table_path === "string" && el("p.saved", el("span.muted", "Table"), el("code", data.table_path)),
    data.tally && tally(data.tally, data.opinions ?? {}, Array.isArray(data.camps) ? data.camps : []),
    data.measured?.summary && el("p.note", `Measured: ${data.measured.summary}`),
    notes.map((note) => el("p.note", note)),
    lines.length > 0 && [el("div.caption", el("h2", "Steps")), textBlock(lines.join("\n"))],
  ];
}

/** A person decides on these, so no part of one is out of sight. */
const waitingCalls = (calls) => [
  el("div.caption", el("h2", "Waiting for approval")),
  calls.map((call) => el("pre.call",
    el("span.name", visible(call.tool)), call.file && ` for ${visible(call.file)}`, "\n", visible(JSON.stringify(call.arguments, null, 2)))),
];

const visible = (text) => String(text).replace(/(?![ \n])[\p{C}\p{Z}]/gu, escaped);

/** `download` is null where the page cannot offer one. */
function patchFile(path, patch, download) {
  async function save({ target }) {
    const done = await download(path.split(/[\\/]/).at(-1), patch.base64);
    target.textContent = done ? "Download" : "Not saved. Try again";
  }
  return el("p.patch", el("span.muted", "Patch"), el("code", path), patch && download && el("button.quiet", { click: save }, "Download"));
}

function tally(votes, opinions, camps) {
  const campOf = (answer) => camps.find((camp) => camp?.answer === answer);
  const reasons = (answer) => {
    const byModel = Object.entries(campOf(answer)?.reasons ?? {});
    if (!byModel.length) return Object.hasOwn(opinions, answer) && String(opinions[answer]);
    return byModel.map(([model, said]) => el("p", el("span.name", `${model}: `), String(said)));
  };
  const groups = Object.entries(votes).sort((one, other) => other[1] - one[1]);
  const all = groups.reduce((sum, [, number]) => sum + number, 0);
  return el("table.tally", { "aria-label": "Votes" }, groups.map(([answer, number]) =>
    el("tr",
      el("th", { scope: "row" }, answer, campOf(answer)?.standing && [" ", el("span.tag", campOf(answer).standing)]),
      el("td", el("span.score", { "--share": `${(100 * number) / all}%` }, el("span.meter"), `${number} of ${all}`)),
      el("td.muted", scrollBox("div.opinion", reasons(answer))))));
}
