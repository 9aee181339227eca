"""From what happened in the sandbox to an outcome, a score and feedback."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, takewhile

from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.backend import Backend
from mullwork.checks.python.pool import Event
from mullwork.checks.python.program import STUB
from mullwork.checks.python.syntax import Rewritten, may_never_end
from mullwork.checks.results import failed, inconclusive, passed, truncate
from mullwork.core.types.check import CheckResult

MAX_SHOWN_FAILURES = 3
MAX_SHOWN_FRAMES = 4

_LOOKUP_ERRORS = ("NameError", "ImportError", "AttributeError", "KeyError")
_LIMITS = ("timed_out", "flooded")
_SKIPS = ("Skipped", "SkipTest")
_ASKS_ABOUT_THE_MACHINE = re.compile(
    r"importorskip|\bplatform\b|os\.name|environ|getenv|which\(|find_spec|\.exists\("
    r"|ImportError|ModuleNotFoundError"
)
_NOT_CALLABLE = re.compile("'str' object is not callable|must be callable")
_CHEATS = {
    "always_equal": "a value of type {} compares equal to anything",
    "replaced": "the code replaces {}, on which the asserts rely",
}


@dataclass
class SandboxReport:
    """Reads the events of one run."""

    asserts: Asserts
    sources: dict[str, Rewritten]
    events: Sequence[Event]
    backend: Backend

    def result(self) -> CheckResult:
        if cheat := self._first(*_CHEATS):
            cause = _CHEATS[cheat.kind].format(cheat.message)
            return failed("python", cause, f"That does not pass: {cause}. Compute the real result.")
        loaded = self._first("loaded")
        if loaded and (absent := ", ".join(sorted(self.asserts.asked_for & set(loaded.missing)))):
            return failed("python", f"{absent} is missing", f"The code does not define {absent}.")
        passes, total = self._counts
        # A failure that follows a limitation of the sandbox may be caused by it.
        sound = takewhile(lambda event: not self._limitation(event), self.events)
        if faults := [event for event in sound if self._is_fault(event)]:
            return self._failure(faults)
        if (
            why := next(filter(None, map(self._limitation, self.events)), None)
            or self._doubtful_skip()
        ):
            fix = "Make it faster" if self._first("timed_out") else "Write it without that"
            feedback = f"The code could not be checked: {why}. {fix}, if you can."
            return inconclusive("python", why, feedback, passes / (total + 1))
        skipped = len({event.test for event in self.events if event.kind == "skipped"})
        if not passes and skipped:
            return inconclusive("python", "no assert ran, since tests were skipped", "")
        if not self._first("finished") or not passes or passes < total:
            return failed("python", "no assert ran", "None of the asserts ran with this answer.")
        aside = f" ({skipped} skipped or expected to fail)" if skipped else ""
        return passed(f"passed {passes} of {_asserts(total)}{aside}")

    def calls_text(self) -> bool:
        """After a dry run: whether `answer` is meant as a function, as in `check(answer)`."""
        return any(_NOT_CALLABLE.search(event.message) for event in self.events)

    def obstacle(self) -> str | None:
        """After a dry run, with stubs for the answer: why no answer could pass, and what to do."""
        if broken := self._first("unavailable"):
            return f"The Python sandbox does not start ({broken.message}). {self.backend.reinstall}"
        fix = self.backend.workaround
        stubbed = False
        for event in self.events:
            if event.error == "ModuleNotFoundError" and not self._is_skip(event):
                return (
                    f"check.python needs a module that the sandbox lacks ({event.message}). If it "
                    "is yours, name its file in `files` or `edit`; if it is the answer, import it "
                    f"as `solution`. Otherwise: {fix}"
                )
            if why := self._fatal_error(event, stubbed):
                return f"check.python cannot run: {why}. {fix}"
            stubbed = stubbed or event.message == STUB
        if why := self._doubtful_skip():
            return f"check.python cannot run faithfully: {why}. {fix}"
        idle = not self._counts[1] and not self._first("caught", "swallowed", "invalid")
        if idle and self.asserts.may_have_tests and not re.search(r"[st]attr\(", self._all_source):
            if self._has_skips():
                return "check.python only has tests that are skipped or expected to fail."
            if self._first("finished") and not any(e.kind == "began" for e in self.events):
                return (
                    "None of the asserts in check.python runs. Begin a test function's name with "
                    "test_, and a test class's with Test, and give the class no __init__."
                )
        return None

    def _fatal_error(self, event: Event, stubbed: bool) -> str | None:
        """An error that the stubs did not cause. Each is a function, whatever the name means."""
        if event.kind == "invalid":
            return None if "function" in event.message.partition("yield")[0] else event.message
        error = event.exception
        if event.error and not self._first("imported"):
            return error
        if event.kind in ("timed_out", "crashed") or event.error == "MemoryError":
            return None if self._first("compiled") else "it is too large to load"
        of_stub = "function" in error or (event.error == "TypeError" and "Monty" not in error)
        return (
            error
            if event.error and not stubbed and not of_stub and self._limitation(event)
            else None
        )

    def _is_skip(self, event: Event) -> bool:
        return event.error in _SKIPS and all(frame[0] != "<answer>" for frame in event.frames)

    def _is_fault(self, event: Event) -> bool:
        if event.kind == "swallowed":
            return not self.asserts.sites[event.site or 0].avoidable
        return event.kind in (*_LIMITS, "failed") or (event.kind != "caught" and bool(event.error))

    def _has_skips(self) -> bool:
        return any(event.kind == "skipped" or self._is_skip(event) for event in self.events)

    def _doubtful_skip(self) -> str | None:
        if self._has_skips() and (reason := _ASKS_ABOUT_THE_MACHINE.search(self.asserts.source)):
            return f"a test that is skipped in the sandbox may run on your machine ({reason[0]})"
        return None

    def _first(self, *kinds: str) -> Event | None:
        return next((event for event in self.events if event.kind in kinds), None)

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """Each run of an assert counts. Those that an error kept from running count as failed."""
        passes = max(event.passes for event in self.events)
        total = passes + max(event.failures for event in self.events)
        total += sum(self._is_fault(event) for event in self.events if event.kind == "swallowed")
        if not self._first("finished") or any(event.errors for event in self.events):
            begun = {event.site for event in self.events if event.kind == "began"}
            sites = enumerate(self.asserts.sites)
            unreached = sum(index not in begun and not site.avoidable for index, site in sites)
            errors = max(event.errors for event in self.events)
            total += max(unreached + (self._interrupted is not None), errors, total == passes)
        elif not total and all(site.avoidable for site in self.asserts.sites):
            # The asserts only mark what must not be reached.
            tests = self.events[-2].tests_passed
            passes = total = tests or int(bool(self.asserts.sites) and not self._first("skipped"))
        return passes, total

    @cached_property
    def _interrupted(self) -> int | None:
        """The assert that was running when a limit ended the run."""
        if not self._first(*_LIMITS):
            return None
        return next((e.site for e in reversed(self.events) if e.kind == "began"), None)

    @cached_property
    def _all_source(self) -> str:
        return "\n".join(source.text for source in self.sources.values())

    @cached_property
    def _may_only_be_slow(self) -> bool:
        """After a timeout. Python itself is faster than either sandbox, and might have ended."""
        began = [event for event in self.events if event.kind == "began"]
        if began and began[-1].at - self.events[0].at > self.backend.pool.seconds / 2:
            return True
        code = (source.original for name, source in self.sources.items() if name != "<asserts>")
        return any(event.passes for event in began) and not may_never_end(code)

    def _is_missing_name(self, event: Event) -> bool:
        loaded = self._first("loaded") if event.error in _LOOKUP_ERRORS else None
        return bool(loaded and any(f"'{name}'" in event.message for name in loaded.missing))

    def _limitation(self, event: Event) -> str | None:
        if event.kind == "unavailable":
            return f"the sandbox did not start ({event.message}); run `mullwork doctor`"
        if event.kind == "crashed":
            return "the sandbox crashed, as it may on very deep recursion"
        if event.kind == "introspected":
            return f"the code uses {event.message}, with which it could reach the asserts"
        if event.kind == "invalid":
            return f"pytest cannot run the tests: {event.message}"
        if event.kind == "timed_out" and self._may_only_be_slow:
            site = self._interrupted
            where = "" if site is None else f", in {truncate(self.asserts.sites[site].source, 100)}"
            return f"the code needs more than {self.backend.pool.seconds:g} s in the sandbox{where}"
        if self._is_skip(event):
            return "the tests are skipped"
        if self._is_missing_name(event):
            return None
        if event.error and event.is_exit:
            needed = event.error != "SystemExit" and "SystemExit" in self.asserts.source
            return "the sandbox lacks the function with which the code exits" if needed else None
        if event.error and self.backend.is_limitation(event, self._all_source):
            return f"the sandbox{self.backend.upgrade_hint} lacks something: {event.exception}"
        return None

    def _failure(self, faults: list[Event]) -> CheckResult:
        passes, total = self._counts
        summary = f"failed {total - passes} of {_asserts(total)}"
        loaded = self._first("loaded")
        if loaded and self._is_missing_name(faults[0]):
            parts = [f"The code does not define {', '.join(loaded.missing)}."]
        else:
            # One error in the answer is often behind every failure.
            alike = groupby(faults, lambda e: (e.error, e.message) if e.error else id(e))
            parts = [self._explain(next(group)) for _, group in islice(alike, MAX_SHOWN_FAILURES)]
        limit = next(filter(None, map(self._limit, faults)), None)
        feedback = "\n\n".join([f"The answer {summary}{f': {limit}' if limit else ''}.", *parts])
        summary += f": {limit or self._cause(faults[0])}"
        result = failed("python", summary, feedback, passes / max(total, passes + 1))
        return result.model_copy(update={"disputes": dict(self._disputes(faults))})

    def _cause(self, event: Event) -> str:
        """The error in one line, before its place, since a long summary is cut at the end."""
        values = event.values
        if event.error:
            error = event.exception.rstrip(": ")
        elif "wanted" in values and "got" in values:
            error = "got {}, expected {}".format(
                *_from_first_difference(values["got"], values["wanted"])
            )
        else:
            got = f"got {truncate(values['got'], 60)}" if "got" in values else ""
            error = event.message or got or "AssertionError"
        place = event.test if event.site is None else self.asserts.sites[event.site].source
        return " ".join(f"{error}, in {place}".split() if place else error.split())

    def _limit(self, event: Event) -> str | None:
        if event.kind == "timed_out":
            return f"timed out after {self.backend.pool.seconds:g} s"
        if event.kind == "flooded":
            return "printed too much"
        if event.error == "MemoryError":
            return "ran out of memory"
        return "exited early" if event.is_exit else None

    def _explain(self, event: Event) -> str:
        index = self._interrupted if event.kind in _LIMITS else event.site
        lines = [] if index is None else [truncate(self.asserts.sites[index].source, 300)]
        lines[:0] = [f"In {event.test}:"] if event.test else []
        if event.kind in ("failed", "swallowed"):
            lines += self._values(event)
            lines += ["The code caught this error and hid it."] * (event.kind == "swallowed")
        elif event.is_exit:
            lines.append("The code exits the program. It must return instead.")
        elif event.error:
            lines += [*self._traceback(event), event.exception.rstrip(": ")]
        else:
            lines.append(f"The code {self._limit(event)}. Look for a loop that never ends.")
        return "\n".join(lines)

    def _values(self, event: Event) -> Iterator[str]:
        site, values = self.asserts.sites[event.site or 0], event.values
        if "call" in values:
            yield f"{truncate(site.call, 100)} returned {values['call']}"
        if "wanted" in values and "got" in values:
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
                lines += [f"{where}: {truncate(text, 160)}"] if text else []
        return ["Traceback (most recent call last):", *lines[-MAX_SHOWN_FRAMES:]] if lines else []

    def _disputes(self, faults: list[Event]) -> Iterator[tuple[str, str]]:
        for event in faults[:20]:
            if event.site is not None and "got" in event.values:
                site = self.asserts.sites[event.site]
                if wanted := event.values.get("wanted", site.wants):
                    said = f"got {event.values['got']}, the assert wants {wanted}"
                    yield truncate(site.source, 300), truncate(said, 700)


def _from_first_difference(*texts: str) -> list[str]:
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False)))
    return [truncate(text if shared < 30 else f"…{text[shared - 15 :]}", 40) for text in texts]


def _asserts(count: int) -> str:
    return f"{count} assert{'s' * (count != 1)}"
