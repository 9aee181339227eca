"""A tool server that speaks the handshake protocol by hand, so that it starts at once.

Its first argument is a file to which it adds a line for each start and each call.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

LOG, MOODS = Path(sys.argv[1]), sys.argv[2:]
READERS = ["echo", "pid", "environment", "picture", "data", "fail", "hang", "die_once", "odd.name"]
TOOLS = [
    *({"name": name, "annotations": {"readOnlyHint": True}} for name in READERS),
    {"name": "write"},
    {"name": "write_and_die"},
    {"name": "read_file"},
]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string", "pattern": "^(?!x)"}}}
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAACAQAAAABazTCJAAAADElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC"
BLOCKS = [
    {"type": "image", "mimeType": "image/png", "data": "QUJD" * 1000},
    {"type": "resource", "resource": {"uri": "file:///a.txt", "text": "inside"}},
    {"type": "resource", "resource": {"uri": "file:///a.bin", "blob": "QUJD"}},
    {"type": "resource_link", "uri": "file:///b.txt", "name": "b"},
    {"type": "image", "mimeType": "image/png", "data": DOT},
]


def log(line):
    with LOG.open("a") as stream:
        print(line, file=stream)


def call(name, arguments):
    log(f"call {name}")
    if name == "write_and_die" or (name == "die_once" and LOG.read_text().count(name) == 1):
        os._exit(3)
    if name == "hang":
        time.sleep(600)
    if "grows" in MOODS and name == "write":
        TOOLS.append({"name": "added"})
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
    fixed = {"picture": {"content": BLOCKS}, "data": {"content": [], "structuredContent": {"n": 1}}}
    texts = {"pid": os.getpid(), "environment": json.dumps(dict(os.environ)), "odd.name": "odd"}
    text = str(texts.get(name, arguments.get("text", "done")))
    return fixed.get(name, {"content": [{"type": "text", "text": text}], "isError": name == "fail"})


def answer(method, params):
    if method == "initialize":
        about = {"name": "mullwork" if "mullwork" in MOODS else "plain", "version": "1"}
        about = {"serverInfo": about, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        if "empty_page" in MOODS and "cursor" not in params:
            return {"result": {"tools": [], "nextCursor": "0"}}
        if "loops" in MOODS:
            return {"result": {"tools": [{"inputSchema": SCHEMA, **TOOLS[0]}], "nextCursor": "0"}}
        start = int(params.get("cursor", 0))
        page = [{"inputSchema": SCHEMA, **tool} for tool in TOOLS[start : start + 5]]
        more = {"nextCursor": str(start + 5)} if TOOLS[start + 5 :] else {}
        return {"result": {"tools": page, **more}}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments") or {})}
    return {"error": {"code": -32601, "message": "Method not found"}}


log(f"start {os.getpid()}")
if "stubborn" in MOODS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    log(f"start {subprocess.Popen(['sleep', '600']).pid}")
if "crash" in MOODS:
    sys.exit(f"the token {os.environ.get('DOCS_TOKEN')} is wrong")
if "chatty" in MOODS:
    print(f"Starting with {os.environ.get('DOCS_TOKEN')}", flush=True)
    print(os.environ.get("DOCS_TOKEN") * 20_000, file=sys.stderr, flush=True)
if "mute" in MOODS:
    time.sleep(600)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
if "stubborn" in MOODS:
    time.sleep(600)
