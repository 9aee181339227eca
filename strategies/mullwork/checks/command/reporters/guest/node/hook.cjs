// Loaded into every Node process. It attaches a reporter to Jest, Vitest or Mocha if one is used.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");

// Jest and Mocha are also started as libraries, as by react-scripts and Hardhat.
function watchImports() {
  const load = Module.prototype.require;
  Module.prototype.require = function (id) {
    const exported = load.apply(this, arguments);
    if (id === "@jest/core") return require("./jest.cjs").attach(exported);
    if (/(^|\/)mocha(\.c?js)?$/.test(id) && typeof exported === "function" && exported.Runner) {
      require("./mocha.cjs").attach(exported);
    }
    return exported;
  };
}

if (process.env.NODE_TEST_CONTEXT) process.env.MULLWORK_REPORTS = ""; // Under `node --test`.
if (process.env.MULLWORK_REPORTS) {
  const script = fs.existsSync(process.argv[1] || "") ? fs.realpathSync(process.argv[1]) : "";
  if (/[\\/]vitest[\\/]vitest\.mjs$/.test(script)) require("./vitest.cjs").attach(script);
  else watchImports();
  // The shim took itself off the PATH, but this may be npm, whose script starts `node` again.
  const shims = path.join(__dirname, "..", "bin");
  if (fs.existsSync(shims) && process.env.PATH && !process.env.PATH.includes(shims)) {
    process.env.PATH = shims + path.delimiter + process.env.PATH;
  }
}
