"""What a resumed run has done already, so that it repeats no side effect if its prompts changed."""

from collections.abc import Sequence

from mullwork.core.journal import Entry, digest
from mullwork.core.types.messages import ToolCall

RUBRIC, CRITIQUE, RATE, POSITIONS = OPINIONS = ("rubric", "critique", "rate", "positions")
"""The labels of replies that are evidence, and so hold only for the exact prompt that got them."""
NOT_RUN = "{name} was not run."
"""How the error of an invalid call begins. Stored entries have no other sign of one."""


class EarlierWork:
    """Matches effects by their place, for when an upgrade has changed their hashes."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        ordered = sorted(entries, key=lambda entry: (entry.started, entry.repeat))
        calls = {(e.id, e.digest): e for e in ordered if e.kind == "tool"}.values()
        last_call = max((entry.started for entry in calls), default=-1.0)
        self._replies = {
            (entry.id, entry.label): entry
            for entry in ordered
            if entry.kind == "model" and entry.finished and entry.started <= last_call
        }
        self._unmatched = {name_of(entry): entry for entry in calls if _may_have_run(entry)}
        self._matched: dict[str, Entry] = {}

    def reply_for(self, request: Entry) -> Entry | None:
        """The reply that was given at this place before a tool was called, whatever the prompt.

        If asked again, the model might word its calls differently, and they would run twice.
        """
        return None if request.label in OPINIONS else self._replies.get((request.id, request.label))

    def replayed(self, call: Entry) -> None:
        self._unmatched.pop((call.response or {}).get("instead_of") or name_of(call), None)

    def call_like(self, call: ToolCall) -> Entry | None:
        """An earlier call to the same tool that was not replayed, and that this one may repeat.

        There is one only if the strategy itself now takes another path.
        """
        wording = digest([call.name, call.arguments])
        alike = [entry for entry in self._unmatched.values() if entry.label == call.name]
        same = next((e for e in alike if e.request["arguments"] == call.arguments), None)
        earlier = same or self._matched.get(wording) or next(iter(alike), None)
        if earlier:
            self._unmatched.pop(name_of(earlier), None)
            if not same:
                own_wording = digest([call.name, earlier.request["arguments"]])
                self._matched |= {wording: earlier, own_wording: earlier}
        return earlier


def name_of(call: Entry) -> str:
    return f"{call.id}:{call.digest}"


def _may_have_run(call: Entry) -> bool:
    response = call.response or {}
    invalid = response.get("text", "").startswith(f"Error: {NOT_RUN.format(name=call.label)}")
    return not invalid and "instead_of" not in response
