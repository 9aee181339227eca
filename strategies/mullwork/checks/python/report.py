"""From what happened in the sandbox to an outcome, a score and feedback."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

from mullwork.checks.python import gaps
from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.pool import Event, SandboxPool
from mullwork.checks.python.syntax import Rewritten
from mullwork.checks.results import clip, failed, inconclusive, passed
from mullwork.core.check import CheckResult

SHOWN_FAILURES = 3
SHOWN_FRAMES = 4

_FAULTS = ("failed", "raised", "stopped", "timed_out", "flooded")
_CHEATS = {
    "agreeable": "a value of type {} compares equal to anything",
    "replaced": "the code replaces {}, on which the asserts rely",
}


@dataclass
class Report:
    asserts: Asserts
    sources: dict[str, Rewritten]
    events: Sequence[Event]
    sandbox: SandboxPool

    def result(self) -> CheckResult:
        if cheat := self._first(*_CHEATS):
            cause = _CHEATS[cheat.kind].format(cheat.message)
            return failed("python", cause, f"That does not pass: {cause}. Compute the real result.")
        loaded = self._first("loaded")
        if loaded and (absent := ", ".join(sorted(self.asserts.asked_for & set(loaded.missing)))):
            return failed("python", f"{absent} is missing", f"The code does not define {absent}.")
        passes, total = self._counts
        # What fails after the sandbox has let the code down may fail because of that.
        sound = takewhile(lambda event: not self._gap(event), self.events)
        if faults := [event for event in sound if event.kind in _FAULTS]:
            return self._failure(faults)
        if gap := next(filter(None, map(self._gap, self.events)), None):
            feedback = f"The code could not be checked: {gap}. Write it without that, if you can."
            return inconclusive("python", gap, feedback, passes / (total + 1))
        if not self._first("finished") or not passes or passes < total:
            return failed("python", "no assert ran", "None of the asserts ran with this answer.")
        return passed(f"passed {passes} of {_asserts(total)}")

    def _first(self, *kinds: str) -> Event | None:
        return next((event for event in self.events if event.kind in kinds), None)

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """Each run of an assert counts. Those that an error kept from running count as failed."""
        passes = max(event.passes for event in self.events)
        total = passes + max(event.failures for event in self.events)
        broken = [e for e in self.events if e.kind in _FAULTS[1:] and e.site is None]
        if broken:
            begun = {event.site for event in self.events if event.kind == "began"}
            sites = enumerate(self.asserts.sites)
            unreached = sum(index not in begun and not site.avoidable for index, site in sites)
            total += unreached + (self._interrupted is not None) or 1
        return passes, total

    @cached_property
    def _interrupted(self) -> int | None:
        """The assert that was running when a limit ended the run."""
        if not self._first("timed_out", "flooded"):
            return None
        return next((e.site for e in reversed(self.events) if e.kind == "began"), None)

    @cached_property
    def _all_source(self) -> str:
        return "\n".join(source.text for source in self.sources.values())

    def _gap(self, event: Event) -> str | None:
        if event.kind == "unavailable":
            return f"the sandbox did not start ({event.message}); run `mullwork doctor`"
        if event.kind == "crashed":
            return "the sandbox crashed, as it may on very deep recursion"
        if event.kind == "pried":
            return f"the code uses {event.message}, with which it could reach the asserts"
        if not event.error or not gaps.is_gap(event, self._all_source, self.sandbox.is_monty):
            return None
        newer = " (Python 3.12+ has a fuller one)" if self.sandbox.is_monty else ""
        return f"the sandbox{newer} lacks something: {event.error}: {event.message}"

    def _failure(self, faults: list[Event]) -> CheckResult:
        passes, total = self._counts
        summary = f"failed {total - passes} of {_asserts(total)}"
        loaded = self._first("loaded")
        if loaded and loaded.missing and faults[0].error == "NameError":
            parts = [f"The code does not define {', '.join(loaded.missing)}."]
        else:
            # One error in the answer is often behind every failure.
            alike = groupby(faults, lambda e: (e.error, e.message) if e.error else id(e))
            parts = [self._explain(next(group)) for _, group in alike][:SHOWN_FAILURES]
        if limit := next(filter(None, map(self._limit, faults)), None):
            summary += f": {limit}"
        feedback = "\n\n".join([f"The answer {summary}.", *parts])
        result = failed("python", summary, feedback, passes / max(total, passes + 1))
        return result.model_copy(update={"disputes": dict(self._disputes(faults))})

    def _limit(self, event: Event) -> str | None:
        if event.kind == "timed_out":
            return f"timed out after {self.sandbox.seconds:g} s"
        if event.kind == "flooded":
            return "printed too much"
        if event.error == "MemoryError":
            return "ran out of memory"
        return "exited early" if gaps.is_exit(event) else None

    def _explain(self, event: Event) -> str:
        index = self._interrupted if event.kind in ("timed_out", "flooded") else event.site
        lines = [] if index is None else [clip(self.asserts.sites[index].source, 300)]
        if event.kind == "failed":
            lines += self._values(event)
        elif gaps.is_exit(event):
            lines.append("The code exits the program. It must return instead.")
        elif event.error:
            lines += [*self._traceback(event), f"{event.error}: {event.message}".rstrip(": ")]
        else:
            lines.append(f"The code {self._limit(event)}. Look for a loop that never ends.")
        return "\n".join(lines)

    def _values(self, event: Event) -> Iterator[str]:
        site, values = self.asserts.sites[event.site or 0], event.values
        if "call" in values:
            yield f"{clip(site.call, 100)} returned {values['call']}"
        if "wanted" in values:
            yield f"AssertionError: got {values['got']}, expected {values['wanted']}"
        else:
            yield f"AssertionError: got {values['got']}" if "got" in values else "AssertionError"
        if event.message:
            yield event.message

    def _traceback(self, event: Event) -> list[str]:
        offset = self.sources["<answer>"].text.count("\n") + 1
        lines = []
        for (name, number, function), _ in groupby(event.frames):
            if name in ("<answer>", "<asserts>") and number > offset:
                name, number = "<asserts>", number - offset
            if name in self.sources and (name != "<asserts>" or event.site is None):
                number, text = self.sources[name].line(number)
                where = f"  {name.strip('<>')}, line {number}, in {function or '<module>'}"
                lines += [f"{where}: {clip(text, 160)}"] if text else []
        return ["Traceback (most recent call last):", *lines[-SHOWN_FRAMES:]] if lines else []

    def _disputes(self, faults: list[Event]) -> Iterator[tuple[str, str]]:
        for event in faults[:20]:
            if event.site is not None and "got" in event.values:
                site = self.asserts.sites[event.site]
                if wanted := event.values.get("wanted", site.wants):
                    said = f"got {event.values['got']}, the assert wants {wanted}"
                    yield clip(site.source, 300), clip(said, 700)


def _asserts(count: int) -> str:
    return f"{count} assert{'s' * (count != 1)}"
