"""An assistant's own model, scripted: it calls one tool of Mullwork, over any of four APIs."""

import json

from mullwork.testing import HttpReply
from mullwork.testing.loopback import LoopbackServer


def _events(events, end=""):
    lines = (
        f"event: {e.get('type')}\n" * ("type" in e) + f"data: {json.dumps(e)}\n\n" for e in events
    )
    return HttpReply(200, {"content-type": "text/event-stream"}, "".join(lines) + end)


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text") or json.dumps(part) for part in content)
    return content if isinstance(content, str) else json.dumps(content)


class HostModel:
    """`result` is what the assistant showed it of the tool's reply."""

    def __init__(self, tool, arguments):
        self.tool, self.arguments = tool, arguments
        self.result, self.requests = None, []
        self.server = LoopbackServer(self._answer)
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}"

    def _answer(self, path, headers, content):
        apis = {
            "ount": lambda _: HttpReply(body={"input_tokens": 9, "totalTokens": 9}),
            "/messages": self._anthropic,
            "/responses": self._responses,
            "streamGenerateContent": self._gemini,
            "/chat/completions": self._chat,
        }
        api = next((api for part, api in apis.items() if part in path), None)
        if not (api and content):
            return HttpReply(404, body={})
        self.requests.append(content.decode())
        return api(json.loads(content))

    def _next(self, names, results):
        """The name by which to call the tool, or None once there is nothing to do."""
        if results:
            self.result = results[-1]
            return None
        return next((n for n in names if "mullwork" in n and n.endswith(self.tool)), None)

    def _anthropic(self, body):
        parts = [
            p for m in body["messages"] if isinstance(m["content"], list) for p in m["content"]
        ]
        results = {p["tool_use_id"]: p.get("content") for p in parts if p["type"] == "tool_result"}
        names = [tool["name"] for tool in body.get("tools", [])]
        call = None
        if "ToolSearch" in names and "toolu_search" not in results:  # MCP tools are deferred.
            call = "toolu_search", "ToolSearch", {"query": "mullwork", "max_results": 20}
        elif name := self._next(names, [_text(results[k]) for k in results.keys() & {"toolu_1"}]):
            call = "toolu_1", name, self.arguments
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if call:
            block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
        usage = {"input_tokens": 9, "output_tokens": 1}
        message = {"id": f"msg_{len(self.requests)}", "type": "message", "role": "assistant"}
        message |= {"model": body["model"], "content": [], "usage": usage}
        ending = {"stop_reason": "tool_use" if call else "end_turn"}
        return _events(
            [
                {"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": ending, "usage": usage},
                {"type": "message_stop"},
            ]
        )

    def _responses(self, body):
        tools = [t for holder in (body, *body["input"]) for t in holder.get("tools") or ()]
        names = [f"{t['name']}|{inner['name']}" for t in tools for inner in t.get("tools", ())]
        kinds = [item.get("type") for item in body["input"]]
        results = [
            _text(i["output"]) for i in body["input"] if i.get("type") == "function_call_output"
        ]
        said = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "role": "assistant", "content": said}
        if name := self._next(names, results):
            space, _, name = name.partition("|")
            item = {"type": "function_call", "call_id": "c1", "namespace": space, "name": name}
            item["arguments"] = json.dumps(self.arguments)
        elif not results and "tool_search_output" not in kinds:
            item = {"type": "tool_search_call", "call_id": "s1", "execution": "client"}
            item["arguments"] = {"query": "mullwork", "limit": 20}
        usage = {"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
        return _events(
            [
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "r", "usage": usage}},
            ]
        )

    def _gemini(self, body):
        parts = [part for turn in body["contents"] for part in turn["parts"]]
        replies = [p["functionResponse"]["response"] for p in parts if "functionResponse" in p]
        names = [
            f["name"] for t in body.get("tools", []) for f in t.get("functionDeclarations", [])
        ]
        name = self._next(names, [_text(reply.get("output", reply)) for reply in replies])
        part = (
            {"functionCall": {"name": name, "args": self.arguments}} if name else {"text": "Done."}
        )
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return _events([{"candidates": [candidate]}])

    def _chat(self, body):
        names = [tool["function"]["name"] for tool in body.get("tools") or ()]
        results = [_text(turn["content"]) for turn in body["messages"] if turn["role"] == "tool"]
        call, deferred = None, f"mcp__mullwork__{self.tool}"
        if "tool_call" not in names:
            call = (name := self._next(names, results)) and (name, self.arguments)
        elif not results:  # Qwen Code reaches MCP tools through two of its own.
            call = "tool_search", {"query": f"select:{deferred}"}
        elif self._next([deferred], results[1:]):
            call = "tool_call", {"name": deferred, "arguments": self.arguments}
        delta = {"role": "assistant", "content": "Done."}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            made = {"index": 0, "id": f"c{len(results)}", "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [made]}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
        return _events([{"id": "c", "model": "m", "choices": [choice]}], "data: [DONE]\n\n")
