"""Kill real servers at random points, and check that their runs resume correctly.

    python benchmarks/kills.py [--kills 50] [--seed 0]

With MULLWORK_DATABASE_URL set (to a database of its own), it kills one of two workers instead.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import anyio
from harness import exit_code, print_table

from mullwork.core.types.messages import ToolCall
from mullwork.testing import FakeEndpoint
from mullwork_server.store import rows, store_for

CHECKED = {"task": "What is six times seven?", "check": {"regex": r"\b42\b"}}
ROUTES = [{"name": "sums", "strategy": "self_correct"}, {"name": "prose"}]
# The last value says whether the strategy makes the same calls regardless of timing.
CASES = {
    "plan": ("plan", CHECKED, True),
    "adaptive": ("tree_search", CHECKED | {"budget": {"calls": 50}}, False),
    "vote": ("vote", {"task": CHECKED["task"]}, True),
    "react": ("react", CHECKED | {"tools": ["calculator"]}, True),
    "plan, reflecting": ("plan", CHECKED | {"mode": "plan_act_reflect"}, False),
    "tot": ("tree_search", CHECKED | {"algorithm": "tot"}, True),
    "lats": ("tree_search", CHECKED | {"algorithm": "lats"}, False),
    "self_correct": ("self_correct", CHECKED | {"holdout": {"rubric": "It is right."}}, True),
    "route": ("route", CHECKED | {"routes": ROUTES, "method": "llm"}, True),
    "retry": ("retry", CHECKED, False),
    "rag": ("rag", CHECKED | {"files": ["*.txt"]}, True),
    "each": ("self_correct", CHECKED | {"each": "*.txt"}, True),
}
DECISIONS = ("model", "tool", "check", "effect", "order")
DEPENDS_ON = {1: [], 2: [], 3: [], 4: [1, 2]}
PLAN = {"steps": [{"id": n, "do": f"Part {n}.", "depends_on": on} for n, on in DEPENDS_ON.items()]}


def reply_to(text):
    """A function of the prompt alone. Branches differ, and first tries are wrong."""
    checksum = zlib.crc32(text.encode())
    tried = re.search(r"\(Try (\d+)", text)
    number = int(tried[1]) if tried else 1
    replies = {
        "Do not solve the task yet": json.dumps(PLAN),
        "Decide what happens next": '{"decision": "continue", "steps": []}',
        "Do only this step": f"Found x{checksum}.",
        "Choose the route": '{"route": "sums"}',
        '"Score: "': f"Score: {4 + checksum % 5}",
        '"Verdict: "': "Verdict: PASS",
        "alternatives for step": "\n".join(f"Option {n}: Noted {n}x{checksum}." for n in (1, 2, 3)),
        "Check each option": "\n".join(
            f"Option {n}: Score: {checksum % (n + 7)}" for n in (1, 2, 3)
        ),
        "Which candidate": "Best: 2",
        "Reason briefly": "Answer: 41" if number in (2, 4) else "Answer: 42",
        "from the passages": "42 [1]" if "It is 42." in text else "It is 42.",
        "Use these results": "42",
        "The work so far": "42",
    }
    wrong = f"y{checksum}" if "failed the check" in text else f"x{checksum}"
    otherwise = "42" if number >= 4 or re.search(r"\by\d", text) else wrong
    return next((reply for cue, reply in replies.items() if cue in text), otherwise)


class Model:
    def __init__(self, seed):
        self.sent = Counter()
        self.goal, self.reached = None, threading.Event()
        self._delays = random.Random(seed)
        self._lock = threading.Lock()

    def expect(self, goal):
        self.sent, self.goal = Counter(), goal
        self.reached.clear()

    def __call__(self, request):
        with self._lock:
            self.sent[request.text] += 1
            if self.sent.total() == self.goal:
                self.reached.set()
        time.sleep(self._delays.uniform(0.01, 0.05))
        if not request.tools:
            return reply_to(request.text)
        used = sum(message.role == "tool" for message in request.messages)
        sums = [{"expression": f"{used} + {n}"} for n in range(2)]
        return [ToolCall(name="calculator", arguments=each) for each in sums] if used < 6 else "42"


def launch(stack, command, **pipes):
    process = stack.enter_context(
        subprocess.Popen([sys.executable, "-m", "mullwork_server", command], text=True, **pipes)
    )
    stack.callback(process.kill)
    return process


class Server:
    """`mullwork serve`, over its stdio."""

    def __init__(self, stack):
        self.process = launch(stack, "serve", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._requests = 0
        client = {"name": "kills", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool, **arguments):
        result = self._ask("tools/call", name=tool, arguments=arguments)
        return result.get("structuredContent") or sys.exit(f"{tool} was refused: {result}")

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def _ask(self, method, **params):
        self._requests += 1
        self._send(id=self._requests, method=method, params=params)
        replies = map(json.loads, self.process.stdout)
        return next(reply for reply in replies if reply.get("id") == self._requests)["result"]


class OneMachine:
    def __init__(self, stack):
        self._stack = stack
        self.server = Server(stack)

    def owner_of(self, run_id):
        return self.server.process

    def recover(self, run_id):
        self.server = Server(self._stack)
        result = self.server.call("get_run", run_id=run_id, wait=0)
        if result["status"] != "interrupted":
            return result
        return self.server.call("resume_run", run_id=run_id, wait=120)


class TwoWorkers:
    def __init__(self, stack):
        self._stack = stack
        self._owners = {}
        self.server = Server(stack)
        self._start_worker()
        self._start_worker()

    def owner_of(self, run_id):
        while run_id not in self._owners:
            time.sleep(0.001)
        return self._owners[run_id]

    def recover(self, run_id):
        result = self.server.call("get_run", run_id=run_id, wait=120)
        self._start_worker()
        return result

    def _start_worker(self):
        worker = launch(self._stack, "worker", stderr=subprocess.PIPE)
        next(line for line in worker.stderr if "ready" in line)

        def listen():
            for line in worker.stderr:
                if took := re.search(r"Took run (\w+)", line):
                    self._owners[took[1]] = worker

        threading.Thread(target=listen, daemon=True).start()


def journal_of(run_id):
    async def read():
        store = store_for(Path(os.environ["MULLWORK_HOME"], "runs"), 10)
        try:
            return {entry.key: entry for entry in await store.read(rows.journal_of, run_id)}
        finally:
            await store.aclose()

    return anyio.run(read)


def prompt_of(entry):
    return "\n\n".join(message["content"] for message in entry.request["messages"])


def is_right(result):
    answers = [row["answer"] for row in result["data"].get("items", [result])]
    return result["status"] == "completed" and all(re.search(r"\b42\b", a) for a in answers)


def faults_in(before, after, sent):
    """What the resumed run did that it should not have, given its journal at the kill."""
    decided = {e.id: e for e in before.values() if e.kind in DECISIONS and e.finished}
    for entry in decided.values():
        if after[entry.key] != entry:
            yield f"the {entry.kind} at {entry.id} was rewritten"
    for key, entry in after.items():
        if key not in before and entry.id in decided:
            yield f"the {decided[entry.id].kind} at {entry.id} was done again"
    calls = [entry for entry in after.values() if entry.kind == "model"]
    allowed = Counter({entry.id: prompt_of(entry) for entry in calls}.values())
    allowed += Counter(map(prompt_of, in_flight(before)))
    if extra := sent - allowed:
        yield f"{extra.total()} calls were repeated that were not in flight"
    for entry in calls:
        text = entry.state == "done" and entry.response["text"]
        if text and text not in ("42", reply_to(prompt_of(entry))):
            yield f"the call at {entry.id} has another call's reply"


def in_flight(journal):
    return [entry for entry in journal.values() if entry.kind == "model" and not entry.finished]


def kill_once(machines, model, rng, name, baseline_calls):
    """The faults and the counts of one kill, or None if the run ended first."""
    tool, arguments, is_deterministic = CASES[name]
    model.expect(rng.randint(1, baseline_calls))
    run_id = machines.server.call(tool, **arguments, wait=0)["run_id"]
    owner = machines.owner_of(run_id)
    model.reached.wait(5)
    time.sleep(rng.uniform(0, 0.05))
    owner.kill()
    owner.wait()
    time.sleep(0.1)  # A commit that it had sent may still take effect.
    before = journal_of(run_id)
    result = machines.recover(run_id)
    if "0.z::0" in before:
        return None
    faults = list(faults_in(before, journal_of(run_id), model.sent))
    if not is_right(result):
        faults.append(f"it ended {result['status']}: {result['answer']!r}, {result['detail']}")
    unfinished = len(in_flight(before))
    if is_deterministic and model.sent.total() > baseline_calls + unfinished:
        faults.append(f"it made {model.sent.total()} calls, not {baseline_calls} + {unfinished}")
    kept = sum(entry.kind == "model" and entry.finished for entry in before.values())
    return faults, Counter(kills=1, kept=kept, in_flight=unfinished, faults=len(faults))


def prepare(folder, endpoint):
    (folder / "config.toml").write_text('show = ["rag", "retry"]\n[runs]\nlease_seconds = 2\n')
    (workspace := folder / "workspace").mkdir()
    for name in "abc":
        (workspace / f"{name}.txt").write_text(f"Six times seven is in table {name}.\n")
    os.environ.pop("OPENAI_API_KEY", None)
    os.environ.update(
        endpoint.env,
        MULLWORK_HOME=str(folder),
        MULLWORK_CONFIG=str(folder / "config.toml"),
        MULLWORK_WORKSPACE=str(workspace),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, model = random.Random(options.seed), Model(options.seed)
    counts = {name: Counter() for name in list(CASES)[: options.kills]}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # A kill can truncate a request, which the fake endpoint reports as an error.
        stack.enter_context(suppress(json.JSONDecodeError))
        prepare(folder, stack.enter_context(FakeEndpoint(model)))
        machines = (TwoWorkers if os.environ.get("MULLWORK_DATABASE_URL") else OneMachine)(stack)
        for index, name in enumerate(counts):
            model.expect(None)
            baseline = machines.server.call(CASES[name][0], **CASES[name][1], wait=120)
            if not is_right(baseline):
                sys.exit(f"{name} is wrong even with no kill: {baseline}")
            baseline_calls = model.sent.total()
            while counts[name]["kills"] < len(range(index, options.kills, len(counts))):
                faults, seen = kill_once(machines, model, rng, name, baseline_calls) or ([], {})
                counts[name].update(seen)
                for fault in faults:
                    print(f"{name}: {fault}", file=sys.stderr)
    total = sum(counts.values(), Counter())
    columns = ("kills", "kept", "in_flight", "faults")
    rows = [(name, *(n[c] for c in columns)) for name, n in [*counts.items(), ("all", total)]]
    print_table(["strategy", "kills", "finished calls kept", "calls in flight", "faults"], rows)
    all_resumed = total["kills"] == options.kills and not total["faults"]
    return exit_code({f"{options.kills} killed runs resume with no fault": all_resumed})


if __name__ == "__main__":
    sys.exit(main())
