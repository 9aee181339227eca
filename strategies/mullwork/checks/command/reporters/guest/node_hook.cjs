// Loaded into every Node process. If it is Jest, Vitest or Mocha, this asks it for a report.
"use strict";
const fs = require("fs");
const path = require("path");

function claim(format) {
  const report = path.join(process.env.MULLWORK_REPORTS, `${format}.${process.pid}`);
  fs.writeFileSync(report, ""); // It stays empty if the runner does not reach its end.
  process.env.MULLWORK_REPORTS = "";
  return report;
}

function addOptions(...options) {
  const end = process.argv.indexOf("--", 2);
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

function dropOptions(pattern) {
  process.argv = process.argv.filter((word, at, words) => {
    const isValue = pattern.test(words[at - 1] ?? "") && !words[at - 1].includes("=");
    return !isValue && !pattern.test(word);
  });
}

const RUNNERS = [
  [/\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, () => {
    dropOptions(/^--outputFile\b/);
    addOptions("--json", `--outputFile=${claim("jest")}`);
  }],
  [/\/vitest\/vitest\.mjs$/, () => {
    dropOptions(/^--(outputFile|bail)\b/);
    const report = `--outputFile.json=${claim("jest")}`;
    addOptions("--reporter=default", "--reporter=json", report, "--bail=0");
  }],
  [/\/mocha\/bin\/_?mocha(\.[cm]?js)?$/, () => {
    process.env.MULLWORK_MOCHA_REPORT = claim("tests");
    addOptions("--reporter", path.join(__dirname, "mocha_reporter.cjs"));
  }],
];

if (process.env.MULLWORK_REPORTS) {
  const script = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";
  const runner = RUNNERS.find(([pattern]) => pattern.test(script.split(path.sep).join("/")));
  if (runner) runner[1]();
  // The shim took itself off the PATH, but this may be npm, whose script starts `node` again.
  else process.env.PATH = path.join(__dirname, "bin") + path.delimiter + process.env.PATH;
}
