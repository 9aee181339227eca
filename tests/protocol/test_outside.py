"""Checkers that others wrote, from npm. The conformance suite needs Node 22 on PATH."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from serving import MULLWORK, over_http, settings

pytestmark = pytest.mark.outside

INSPECTOR = "@modelcontextprotocol/inspector@2.12.0"
CONFORMANCE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
EVERY_ERA = [
    *("tools-list", "resources-list", "prompts-list", "completion-complete"),
    *("dns-rebinding-protection", "server-sse-multiple-streams"),
]
GENERAL = {
    "2025-11-25": [*EVERY_ERA, "server-initialize", "ping"],
    "2026-07-28": [*EVERY_ERA, "caching", "http-header-validation", "sep-2164-resource-not-found"],
}
"""The scenarios that fit any server. The others call tools of their own."""
TASKS = [
    *("lifecycle", "capability-negotiation", "wire-fields", "request-state-removal", "mrtr-input"),
    *("request-headers", "dispatch-and-envelope", "required-task-error", "mrtr-composition"),
]


def npx(*words, cwd, env=os.environ):
    command = [shutil.which("npx"), "-y", *words]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-4_000:] + done.stderr[-2_000:]
    return done.stdout


def conforms(url, scenario, folder, *flags):
    npx(CONFORMANCE, "server", "--url", url, "--scenario", scenario, "-o", ".", *flags, cwd=folder)
    (report,) = folder.rglob("checks.json")
    checks = json.loads(report.read_text())
    assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []
    assert any(check["status"] == "SUCCESS" for check in checks)


@pytest.fixture(scope="module")
def tasks_server(tmp_path_factory):
    command = (sys.executable, str(Path(__file__).with_name("tasks_server.py")))
    with over_http(settings(tmp_path_factory.mktemp("tasks")), command=command) as server:
        yield server


@pytest.mark.parametrize(("era", "scenario"), [(e, s) for e in GENERAL for s in GENERAL[e]])
def test_the_general_conformance_scenarios_pass(http, era, scenario, tmp_path):
    conforms(http.url, scenario, tmp_path, "--spec-version", era)


@pytest.mark.parametrize("scenario", TASKS)
def test_the_tasks_conformance_scenarios_pass(tasks_server, scenario, tmp_path):
    conforms(tasks_server.url, f"tasks-{scenario}", tmp_path)


@pytest.mark.parametrize(("transport", "era"), [("stdio", "legacy"), ("http", "modern")])
def test_the_inspector_lists_and_calls_the_tools(http, env, transport, era, tmp_path):
    own = [f"{name}={value}" for name, value in env.items() if name.startswith(("MULL", "OPENAI"))]
    launch = [MULLWORK, "serve", *(word for setting in own for word in ("-e", setting))]
    target = launch if transport == "stdio" else [http.url]

    def inspect(*words):
        return json.loads(
            npx(INSPECTOR, "--cli", *target, "--protocol-era", era, *words, cwd=tmp_path)
        )

    assert "tree_search" in [tool["name"] for tool in inspect("--method", "tools/list")["tools"]]
    result = inspect(
        *("--method", "tools/call", "--tool-name", "self_correct"),
        *("--tool-arg", "task=<say>42</say>", "--tool-arg", 'check={"regex": "42"}'),
    )["structuredContent"]
    assert (result["answer"], result["verdict"]) == ("42", "verified")
