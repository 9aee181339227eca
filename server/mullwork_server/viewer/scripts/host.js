// The MCP Apps protocol: JSON-RPC with the window that frames this page.

import { PATCH_TYPE } from "./download.js";

const PROTOCOL_VERSION = "2026-01-26";
const REQUEST_TIMEOUT_MS = 30_000;
const HOST_STYLES = [
  "--color-background-primary", "--color-background-secondary", "--color-text-primary",
  "--color-text-secondary", "--font-sans", "--font-mono",
];

export class Host {
  capabilities = {};
  context = {};
  #handlers;
  #pending = new Map();
  #lastId = 0;
  #sizes = new ResizeObserver(() => this.#reportSize());

  /** `handlers` has toolInput, toolResult, toolCancelled and teardown. */
  constructor(handlers) {
    this.#handlers = handlers;
    addEventListener("message", ({ source, data }) => {
      if (source === parent && data?.jsonrpc === "2.0") this.#receive(data);
    });
  }

  async connect() {
    const { hostCapabilities, hostContext } = await this.request("ui/initialize", {
      protocolVersion: PROTOCOL_VERSION,
      appInfo: { name: "Mullwork trace", version: document.documentElement.dataset.version },
      appCapabilities: {},
    });
    this.capabilities = hostCapabilities ?? {};
    this.#applyContext(hostContext ?? {});
    this.#send({ method: "ui/notifications/initialized", params: {} });
    this.#sizes.observe(document.body);
  }

  request(method, params, timeout = REQUEST_TIMEOUT_MS) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      const timer = timeout && setTimeout(() => this.#receive({ id, error: { message: "no answer" } }), timeout);
      this.#pending.set(id, ({ result, error }) => {
        clearTimeout(timer);
        this.#pending.delete(id);
        if (error) reject(new Error(error.message));
        else resolve(result);
      });
      this.#send({ id, method, params });
    });
  }

  async readJson(uri) {
    const { contents } = await this.request("resources/read", { uri });
    return JSON.parse(contents[0].text);
  }

  /** A sandboxed frame cannot download. The host may ask its user first, so there is no time limit. */
  async download(name, base64) {
    const resource = { uri: `file:///${encodeURIComponent(name)}`, mimeType: PATCH_TYPE, blob: base64 };
    const asked = this.request("ui/download-file", { contents: [{ type: "resource", resource }] }, null);
    return asked.then((result) => !result?.isError, () => false);
  }

  #send(message) {
    // A sandboxed frame cannot know its host's origin.
    parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }

  #receive(message) {
    const { id, method, params = {} } = message;
    switch (method) {
      case undefined:
        return this.#pending.get(id)?.(message);
      case "ui/notifications/tool-input":
        return this.#handlers.toolInput(params.arguments ?? {});
      case "ui/notifications/tool-result":
        return this.#handlers.toolResult(params);
      case "ui/notifications/tool-cancelled":
        return this.#handlers.toolCancelled();
      case "ui/notifications/host-context-changed":
        return this.#applyContext(params);
      case "ui/resource-teardown":
        this.#sizes.disconnect();
        this.#handlers.teardown();
        return this.#send({ id, result: {} });
      case "ping":
        return this.#send({ id, result: {} });
      default:
        if (id !== undefined) this.#send({ id, error: { code: -32601, message: "Method not found" } });
    }
  }

  /** The host sends only the fields that changed. */
  #applyContext(change) {
    const { theme, styles } = Object.assign(this.context, change);
    const root = document.documentElement;
    if (theme) root.dataset.theme = theme;
    for (const name of HOST_STYLES) root.style.setProperty(name, styles?.variables?.[name] ?? "");
  }

  #reportSize() {
    // The width is the host's to choose: the page fills what it is given.
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    this.#send({ method: "ui/notifications/size-changed", params: { height } });
  }
}
