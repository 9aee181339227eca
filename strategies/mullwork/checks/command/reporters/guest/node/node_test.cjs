// A reporter for `node --test`. Node's JUnit reporter does not say which file a test is in.
"use strict";
const fs = require("fs");
const path = require("path");
const { claim, describe } = require("./report.cjs");

module.exports = async function* (events) {
  const report = claim();
  const titles = [];
  const stderr = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") titles[data.nesting] = data.name;
    if (type === "test:stderr") {
      const file = path.resolve(data.file);
      stderr.set(file, (stderr.get(file) || "") + data.message);
    }
    if (!report || (type !== "test:pass" && type !== "test:fail")) continue;
    const file = path.resolve(data.file || data.name);
    if (data.nesting === 0 && path.resolve(data.name) === file) {
      addFile(report, file, data.details.error, stderr.get(file));
    } else {
      addTest(report, file, [...titles.slice(0, data.nesting), data.name].join(" > "), data);
    }
  }
  if (report) report.finish();
};

// Node reports a file as a test if it fails to load, or if it runs no test.
function addFile(report, file, error, stderr) {
  if (error) report.add(file, file, "error", stderr || describe(error));
  // A plain script passes by its exit status. One that has tests must have exited before them.
  else if (!fs.readFileSync(file, "utf8").includes("node:test")) report.add(file, file, "passed");
}

function addTest(report, file, name, { skip, todo, details: { error, type } }) {
  const message = error && describe(error.cause || error);
  if (type === "suite") {
    if (error && error.failureType !== "subtestsFailed") report.add(file, name, "error", message);
  } else if (skip === undefined && todo === undefined) {
    report.add(file, name, error ? "failed" : "passed", message);
  } else if (skip !== "test name does not match pattern") {
    report.add(file, name, "skipped");
  }
}
