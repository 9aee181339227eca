// Mocha's own JSON reporter cannot write to a file before version 9, nor tell a hook from a test.
"use strict";
const fs = require("fs");

module.exports = function (runner) {
  const tests = [];
  const add = (test, status, error) => {
    const message = error ? String(error.stack || error) : "";
    tests.push({ name: test.fullTitle(), file: test.file, suite: test.file, status, message });
    if (error) console.log(`✖ ${test.fullTitle()}\n${message}\n`);
  };
  runner.suite.eachTest((test) => {
    for (let suite = test.parent; suite; suite = suite.parent) suite._bail = false;
  });
  runner.on("pass", (test) => add(test, "passed"));
  runner.on("pending", (test) => add(test, "skipped"));
  runner.on("fail", (test, error) => add(test, test.type === "test" ? "failed" : "error", error));
  runner.on("end", () => {
    fs.writeFileSync(process.env.MULLWORK_MOCHA_REPORT, JSON.stringify(tests));
    console.log(`${tests.filter((test) => test.status === "passed").length} passing`);
  });
};
