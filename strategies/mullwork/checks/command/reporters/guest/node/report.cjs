// The report that each JavaScript runner writes. This folder runs in the project's own Node.
"use strict";
const fs = require("fs");
const path = require("path");

// Only the outermost runner gets one, and its file stays empty until that runner finishes.
exports.claim = function () {
  const folder = process.env.MULLWORK_REPORTS;
  if (!folder) return null;
  process.env.MULLWORK_REPORTS = "";
  const file = path.join(folder, `tests.${process.pid}.${Date.now()}`);
  fs.writeFileSync(file, "");
  const tests = [];
  return {
    add(suite, name, status, message) {
      // What failed to load may be a source file.
      tests.push({ suite, name, status, message: message || "", file: status === "error" ? null : suite });
    },
    finish() {
      fs.writeFileSync(file, JSON.stringify(tests));
      process.env.MULLWORK_REPORTS = folder;
      const failed = tests.some((test) => test.status === "failed" || test.status === "error");
      if (failed && process.env.MULLWORK_KEEP_GOING) exitWithZero();
    },
  };
};

exports.describe = (error) => String((error && (error.stack || error.message)) || error || "");

// Runners set their status in listeners of their own, so this must come after all of those.
function exitWithZero() {
  const emit = process.emit;
  process.emit = function (event) {
    const result = emit.apply(this, arguments);
    if (event === "exit") process.exitCode = 0;
    return result;
  };
}
