"""A fake endpoint that does what the task says, so that many tests can share one server."""

import re
import threading
from contextlib import contextmanager
from uuid import uuid4

from mullwork.testing import FakeEndpoint, HttpReply

KEY = "sk-canary-4f9c2b7e81d6a035"


class Obedient(FakeEndpoint):
    """Answers with the last <say>…</say> in the prompt, or <say 3>…</say> three times over."""

    def __init__(self) -> None:
        super().__init__(self._obey)
        self._gates: dict[str, threading.Event] = {}

    @property
    def env(self) -> dict[str, str]:
        return super().env | {"OPENAI_API_KEY": KEY, "MULLWORK_MAX_OUTPUT_TOKENS": "100000"}

    @contextmanager
    def held(self, answer: str = "done"):
        """A task of its own, which is not answered until the block ends."""
        task = f"<hold {uuid4().hex}><say>{answer}</say>"
        self._gates[task] = threading.Event()
        try:
            yield task
        finally:
            self._gates[task].set()

    def asked(self, text: str) -> list:
        return [request for request in self.requests if text in request.text]

    def _obey(self, request):
        for task, gate in list(self._gates.items()):
            if task in request.text:
                gate.wait()
        if "<refuse>" in request.text:
            return HttpReply(401, body={"error": {"message": f"Incorrect API key: {KEY}"}})
        times, text = (re.findall(r"(?s)<say ?(\d*)>(.*?)</say>", request.text) or [("", "ok")])[-1]
        return text * int(times or 1)
