// Takes Jest's results from runCLI, which leaves its reporters and its --json to the project.
"use strict";
const { claim } = require("./report.cjs");

const NO_RUN = ["listTests", "showConfig", "clearCache"];

exports.attach = function (core) {
  if (typeof core.runCLI !== "function") return core;
  async function runCLI(argv, projects) {
    const report = NO_RUN.some((option) => argv[option]) ? null : claim();
    if (!report) return core.runCLI(argv, projects);
    // An older failure must not hide the tests that come after it. `--bail x` selects x.
    if (typeof argv.bail === "string" && Number.isNaN(Number(argv.bail))) argv._.push(argv.bail);
    const outcome = await core.runCLI(Object.assign(argv, { bail: 0 }), projects);
    outcome.results.testResults.forEach((file) => addFile(report, file));
    report.finish();
    return outcome;
  }
  return Object.defineProperty({ ...core, runCLI }, "__esModule", { value: true });
};

function addFile(report, { testFilePath: file, testResults, testExecError, failureMessage }) {
  for (const test of testResults) {
    const status = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
    report.add(file, test.fullName, status, test.failureMessages.join("\n"));
  }
  if (testExecError) report.add(file, file, "error", failureMessage);
}
