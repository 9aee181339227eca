// A host for the page, on the reference AppBridge. The test gives it `readResource`.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

window.openApp = async (html, capabilities, hostContext) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.sandbox = "allow-scripts";
  frame.style = "width: 760px; height: 40px; border: 0";
  const bridge = new AppBridge(null, { name: "test", version: "1" }, capabilities, { hostContext });
  if (capabilities.serverResources) bridge.onreadresource = ({ uri }) => window.readResource(uri);
  if (capabilities.downloadFile) bridge.ondownloadfile = async ({ contents }) => ((window.downloaded = contents), {});
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.onerror = (error) => console.error(error.message);
  const ready = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await ready;
  window.bridge = bridge;
};
