// Listens to Mocha's runner. It takes only one reporter, and that one is the project's.
"use strict";
const path = require("path");
const { claim, describe } = require("./report.cjs");

const attached = new WeakSet();
let report = null;

exports.attach = function (Mocha) {
  if (attached.has(Mocha)) return;
  attached.add(Mocha);
  // A test file may end the process as it loads, so the report is begun before that.
  for (const method of ["loadFiles", "loadFilesAsync", "run"]) {
    before(Mocha.prototype, method, (mocha) => {
      report = report || claim();
      if (report) mocha.options.bail = false; // For parallel workers.
    });
  }
  // Mocha exits even sooner if it finds no test file.
  process.once("exit", (code) => code && !report && /mocha$/.test(program()) && claim());
  let outermost = null;
  before(Mocha.Runner.prototype, "emit", (runner, event, subject, error) => {
    if (report && !outermost && event === "start") outermost = runner;
    if (runner === outermost && report) record(event, subject, error);
  });
};

const program = () => path.parse(process.argv[1] || "").name;

function record(event, subject, error) {
  const add = (status) => {
    const file = subject.file || (subject.parent && subject.parent.file);
    report.add(file, subject.fullTitle(), status, describe(error));
  };
  // An older failure must not hide the tests that come after it.
  if (event === "suite") (subject.suites || []).concat(subject).forEach((s) => (s._bail = false));
  else if (event === "pass") add("passed");
  else if (event === "pending") add("skipped");
  else if (event === "fail") add(subject.type === "test" ? "failed" : "error");
  else if (event === "end") report.finish();
}

function before(prototype, name, listener) {
  const method = prototype[name];
  if (!method) return;
  prototype[name] = function (...args) {
    listener(this, ...args);
    return method.apply(this, args);
  };
}
