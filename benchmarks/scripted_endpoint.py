"""A fake endpoint in a process of its own, which answers Mullwork and its peers alike.

A task steers it with tags: `[job 7]` names it, `[right on 3]` makes its third answer right,
`[rate 9]` sets the ratings, and `[says a b c]` lists its answers in turn.
"""

import json
import multiprocessing
import re
import threading
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import Connection
from random import Random

from mullwork.core.types.messages import ToolCall
from mullwork.testing import FakeEndpoint, Received
from mullwork.testing.model import count_tokens

REPLY_SECONDS = 0.2
_REASONING = "Taking the parts in turn, and checking each against the task, leads to this. " * 3
_STEPS = ("Work out the first part.", "Work out the second.", "Work out the third.", "Join them.")
_PLAN = {
    "steps": [
        {"id": number, "do": step, "depends_on": [1, 2, 3] if number == 4 else []}
        for number, step in enumerate(_STEPS, 1)
    ]
}
_FIXED_REPLIES = {
    # Mullwork's requests.
    "Do not solve the task yet": json.dumps(_PLAN),
    "Decide what happens next": '{"decision": "continue", "steps": []}',
    "Choose the route": '{"route": "first"}',
    "Answer from the passages": "It is right [1].",
    "This try did not succeed": _REASONING,
    # sagewai's.
    "You are a planning agent": json.dumps(
        [{"step": number, "action": step} for number, step in enumerate(_STEPS, 1)]
    ),
    "reviewing your plan progress": "no",
    # dspy's.
    "<advice>": f'<discussion>{_REASONING}</discussion><advice>{{"self": "Take care."}}</advice>',
}


class _Script:
    def __init__(self) -> None:
        self.used = Counter[str]()
        self.answers = Counter[str]()
        self._serial = count()
        self._lock = threading.Lock()

    def __call__(self, request: Received) -> str | ToolCall:
        with self._lock:
            reply = self._reply(request)
            written = reply if isinstance(reply, str) else json.dumps(reply.arguments)
            read = re.sub(r"\[says [^\]]*\]", "", request.text)
            self.used.update(calls=1, tokens=count_tokens(read) + count_tokens(written))
        return reply

    def _reply(self, request: Received) -> str | ToolCall:
        text = request.text
        if fixed := next((reply for cue, reply in _FIXED_REPLIES.items() if cue in text), None):
            return fixed
        if request.tools and sum(message.role == "tool" for message in request.messages) < 2:
            return ToolCall(name="calculator", arguments={"expression": f"{len(text)} + 1"})
        rating = _tag(text, "rate") or "5"
        if "Check each option" in text:
            numbers = re.findall(r"^Option (\d+): [^<…]", text, re.MULTILINE)
            return "\n".join(f"Option {number}: Score: {rating}" for number in numbers)
        if '"Score: "' in text:
            return f"Score: {rating}"
        if text.startswith("Evaluate the following"):
            return rating
        if asked := re.search(r"Give (\d+) alternatives? for step (\d+)", text):
            labels = (f"Step {asked[2]}, option {n + 1}" for n in range(int(asked[1])))
            return "\n".join(f"{label}: {self._thought(rating)}" for label in labels)
        thought = self._thought(rating)
        if re.search("Do only this step|You are executing step", text):
            return thought
        answer = self._answer(text)
        if "<answer>" in text:
            return f"<answer>{thought}\nAnswer: {answer}</answer>"
        return thought if answer == "-" else f"{thought}\nAnswer: {answer}"

    def _thought(self, rating: str) -> str:
        return f"{_REASONING}Thought {next(self._serial)} [rate {rating}]."

    def _answer(self, text: str) -> str:
        job = _tag(text, "job")
        self.answers[job] += 1
        if said := _tag(text, "says").split():
            return said[(self.answers[job] - 1) % len(said)]
        right_on = int(_tag(text, "right on") or 1)
        return "right" if self.answers[job] >= right_on else f"wrong{self.answers[job]}"


def _tag(text: str, name: str) -> str:
    found = re.search(rf"\[{name} ([^\]]*)\]", text)
    return found[1] if found else ""


def _embed(text: str) -> list[float]:
    """Texts with the same first word get similar vectors."""
    topic, own = (Random(zlib.crc32(part.encode())) for part in (text.partition(" ")[0], text))
    return [round(topic.random() + own.random() - 1, 3) for _ in range(384)]


def _serve(pipe: Connection, delay: float) -> None:
    script = _Script()
    with FakeEndpoint(script, delay=delay, embed=_embed) as endpoint:
        pipe.send(endpoint.env)
        while pipe.recv():
            used, script.used = script.used, Counter()
            script.answers.clear()
            endpoint.requests.clear()
            pipe.send(used)


@dataclass(frozen=True)
class Endpoint:
    env: dict[str, str]
    _pipe: Connection

    def used(self) -> Counter[str]:
        """The calls and tokens since the last call to this. It also resets every job."""
        self._pipe.send(True)
        used: Counter[str] = self._pipe.recv()
        return used


@contextmanager
def scripted_endpoint(delay: float = REPLY_SECONDS) -> Iterator[Endpoint]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, delay))
    process.start()
    theirs.close()
    try:
        yield Endpoint(ours.recv(), ours)
    finally:
        ours.send(False)
        process.join()
