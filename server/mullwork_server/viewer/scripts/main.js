// A shared file holds its trace. The MCP App holds none, and asks its host.

import { listen } from "./controls.js";
import { byId } from "./dom.js";
import { downloadHere } from "./download.js";
import { RunFollower } from "./follower.js";
import { Viewer } from "./viewer.js";

function start() {
  const viewer = new Viewer();
  const trace = JSON.parse(byId("trace").textContent);
  listen(viewer);
  document.documentElement.dataset.place = trace ? "file" : "app";
  viewer.download = trace ? downloadHere : null;
  if (trace) viewer.show(trace);
  else if (parent === window) viewer.notice("This page holds no trace. Run: mullwork trace RUN --html");
  else new RunFollower(viewer).start();
}

start();
