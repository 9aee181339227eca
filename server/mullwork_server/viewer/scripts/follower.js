// The page as an MCP App: find the tool call's run, and follow it until it ends.

import { Host } from "./host.js";

const POLL_MS = 1000;
const MAX_FAILURES = 3;

export class RunFollower {
  #viewer;
  #host;
  #input = {};
  #result = null;
  #runId = null;
  /** Whether the tool call is in progress. If so, its run may still restart, as with `resume_run`. */
  #open = false;
  /** Incremented to stop the current polling loop. */
  #generation = 0;

  constructor(viewer) {
    this.#viewer = viewer;
    this.#host = new Host({
      toolInput: (input) => this.#called(input),
      toolResult: (result) => this.#answered(result),
      toolCancelled: () => this.#cancelled(),
      teardown: () => this.#generation++,
    });
  }

  async start() {
    this.#viewer.notice("Waiting for a run…");
    try {
      await this.#host.connect();
      if (this.#host.capabilities.downloadFile) this.#viewer.download = (...file) => this.#host.download(...file);
    } catch {
      this.#viewer.notice("No host answered. For a page that stands alone, run: mullwork trace RUN --html");
    }
  }

  #called(input) {
    this.#input = input;
    this.#open = true;
    this.#result = null;
    this.#runId = input.run_id ?? null;
    this.#showOutline({ status: "running" });
    if (this.#host.capabilities.serverResources) this.#follow();
  }

  #cancelled() {
    this.#open = false;
    if (!this.#viewer.run?.steps.length) this.#end("The call was cancelled.");
  }

  #answered({ structuredContent, content = [] }) {
    this.#open = false;
    const text = content.map((block) => block.text ?? "").join("\n");
    this.#result = structuredContent?.run_id && structuredContent.status ? structuredContent : null;
    const runId = structuredContent?.run_id ?? runIdIn(text);
    if (!runId) return this.#end(text);
    this.#runId = runId;
    if (this.#viewer.run?.trace.run_id !== runId) this.#showOutline(this.#result ?? { run_id: runId, answer: text });
    if (this.#host.capabilities.serverResources) this.#follow();
    else this.#giveUp("This host does not let the page read the full trace.");
  }

  async #follow() {
    const generation = ++this.#generation;
    let failures = 0;
    while (generation === this.#generation) {
      const began = performance.now();
      try {
        const runId = this.#runId ?? (await this.#find());
        const trace = runId && (await this.#host.readJson(`mullwork://runs/${encodeURIComponent(runId)}/trace`));
        if (generation !== this.#generation) return;
        failures = 0;
        if (trace) {
          this.#runId = runId;
          this.#viewer.show(trace);
          this.#viewer.notice("");
          if (trace.result.status !== "running" && !this.#open) return;
        }
      } catch (error) {
        if (generation !== this.#generation) return;
        if (++failures === MAX_FAILURES) return this.#giveUp(`The full trace could not be read (${error.message}).`);
      }
      // A large trace, or a page that nobody is looking at, is read less often.
      const pause = Math.max(POLL_MS * (document.hidden ? 5 : 1), 5 * (performance.now() - began));
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  /** A call gives its run's id only when it returns. Until then, find the run by its task, if that is unique. */
  async #find() {
    const { runs } = await this.#host.readJson("mullwork://runs");
    const squeezed = (text) => String(text).replace(/\s+/g, " ").trim();
    const task = squeezed(this.#input.task);
    const same = (run) => (run.task.endsWith("…") ? task.startsWith(squeezed(run.task.slice(0, -1))) : task === squeezed(run.task));
    const found = runs.filter((run) => run.status === "running" && same(run));
    return found.length === 1 ? found[0].run_id : null;
  }

  /** Fall back on the tool's own result. Until that arrives, show no error. */
  #giveUp(why) {
    if (this.#open) return;
    if (this.#result && (!this.#viewer.run.steps.length || this.#result.status !== "running")) this.#showOutline(this.#result);
    this.#viewer.notice(`${why} To see it, run: mullwork trace ${this.#runId} --html`);
  }

  #end(text) {
    this.#generation++;
    this.#showOutline({});
    this.#viewer.notice(text);
  }

  #showOutline(result) {
    const strategy = this.#host.context.toolInfo?.tool?.name;
    this.#viewer.show({ strategy, task: String(this.#input.task ?? ""), result, steps: [] });
    this.#viewer.notice("");
  }
}

/** Some hosts pass on only a result's text. The answer comes last in it, so the first match is ours. */
const runIdIn = (text) => text.match(/^run_id: (\w+)$/m)?.[1];
