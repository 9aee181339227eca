// A reporter for Vitest. Its JSON reporter shares --outputFile, and omits unhandled errors.
"use strict";
const path = require("path");
const { claim, describe } = require("./report.cjs");

const NO_RUN = /^(list|bench|init|-v|--version|-h|--help|--clearCache|--merge-?[rR]eports.*)$/;
const STATUSES = { pass: "passed", fail: "failed" };
// Vite may load this file a second time, so the report is kept outside it.
const REPORT = Symbol.for("mullwork.report");

module.exports = class Reporter {
  static attach(script) {
    const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
    const given = process.argv.slice(2, end);
    if (given.some((word) => NO_RUN.test(word))) return;
    process[REPORT] = claim();
    const words = withoutBail(given, require(path.join(script, "..", "package.json")).version);
    // --reporter replaces those in the config, one of which may write the command's own report.
    if (!process.env.MULLWORK_OWN_REPORT) {
      if (!given.some((word) => /^--reporter\b/.test(word))) words.push("--reporter=default");
      words.push(`--reporter=${__filename}`);
    }
    process.argv.splice(2, given.length, ...words);
  }

  onInit(vitest) {
    this.state = vitest.state;
  }

  onTestRunEnd() {
    this.onFinished();
  }

  // Its name before Vitest 3, which calls both.
  onFinished() {
    const report = process[REPORT];
    if (this.finished) return;
    this.finished = true;
    for (const file of this.state.getFiles()) addTask(report, file.filepath, file, []);
    const unhandled = this.state.getUnhandledErrors().map(describe).join("\n");
    if (unhandled) report.add("vitest", "unhandled errors", "error", unhandled);
    report.finish();
  }
};

function addTask(report, file, task, titles) {
  const { state, errors } = task.result || {};
  const message = (errors || []).map(describe).join("\n");
  const name = titles.join(" > ") || file;
  if (!task.tasks) return report.add(file, name, STATUSES[state] || "skipped", message);
  if (message) report.add(file, name, "error", message);
  for (const child of task.tasks) addTask(report, file, child, [...titles, child.name]);
}

// An older failure must not hide the tests that come after it.
function withoutBail(words, version) {
  if (/^0\.([12]?\d|30)\./.test(version)) return [...words]; // It had no such option.
  const isBail = (word, at) => /^--bail\b/.test(word) || (words[at - 1] === "--bail" && +word >= 0);
  return [...words.filter((word, at) => !isBail(word, at)), "--bail=0"];
}
