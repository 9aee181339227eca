// A reporter for `node --test`. Node's JUnit reporter does not say which file a test is in.
"use strict";
const path = require("path");

module.exports = async function* (events) {
  const tests = [];
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles[data.nesting] = data.name;
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    // A file is reported as a test if it fails to load, or if it holds no test.
    const isFile = data.nesting === 0 && path.resolve(data.name) === (data.file ?? data.name);
    const isSuite = data.details?.type === "suite";
    if (isSuite && (!error || error.failureType === "subtestsFailed")) continue;
    let status = "passed";
    if (data.skip || data.todo) status = "skipped";
    else if (error) status = isFile || isSuite ? "error" : "failed";
    const name = [...titles.slice(0, data.nesting), data.name].join(" > ");
    tests.push({
      name: isFile ? path.relative("", data.name) : name,
      file: data.file,
      suite: data.file,
      status,
      message: error && !isFile ? String(error.cause?.stack ?? error.cause ?? error) : "",
    });
  }
  yield JSON.stringify(tests);
};
