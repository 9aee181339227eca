"""Loads the answer, runs the rewritten asserts, and tells the host what became of each.

The answer and the asserts have a namespace each, and neither holds the secret that marks an event.
Monty runs this file too, so it keeps to the part of Python that Monty has.
"""

import itertools
from typing import Any

PLAIN = (int, str, bool, float, bytes, type(None), range)
CONTAINERS = (list, tuple, set, frozenset, dict)
# Pairs of values that no honest object equals both of.
DECOYS: Any = [
    (-987654321, 123456789),
    (-98765.4321, 12345.6789),
    (True, False),
    ("\0one", "\0other"),
    (["\0one"], ["\0other"]),
    (("\0one",), ("\0other",)),
    ({"\0one": 1}, {"\0other": 2}),
]
MAX_PROBED_VALUES = 1000
MAX_REPORTED_FAULTS = 200
SHOWN_CHARS = 300


def show(value: Any, spell: Any = repr) -> str:
    try:
        text = "".join([spell(value)])
    except Exception:
        return "<" + type(value).__name__ + ">"
    return text if len(text) <= SHOWN_CHARS else text[:SHOWN_CHARS] + "…"


def agrees_with_anything(value: Any, how: list[str]) -> bool:
    """`how` has the operators that the asserts use on the value, and "!" if they assert on that."""

    def holds(*questions: Any) -> bool:
        try:
            # An operator may build an expression, as in a query builder, and not answer at all.
            answers = [question() for question in questions]
            return all(each and ("!" in how or type(each) in PLAIN) for each in answers)
        except Exception:
            return False

    low, high = DECOYS[0]
    if "==" in how or "in" in how:
        for one, other in DECOYS:
            if holds(lambda a=one: value == a, lambda b=other: value == b):
                return True
    contains = (lambda: value.__contains__("\0one"), lambda: value.__contains__(low))
    # What has passed a `not in` does not contain everything, though it be a complement.
    if "in" in how and "denied" not in how and holds(*contains):
        return True
    if "<" in how and (
        holds(lambda: value < 7, lambda: value > 7)
        or holds(lambda: value <= low, lambda: value >= high)
    ):
        return True
    return "-" in how and (
        holds(lambda: abs(value - low) < 1, lambda: abs(value - high) < 1)
        or holds(lambda: abs(low - value) < 1, lambda: abs(high - value) < 1)
    )


class Harness:
    def __init__(self, job: Any, platform: Any) -> None:
        self.job = job
        self.platform = platform
        self.answer = platform["answer_namespace"](job)
        self.asserts = platform["asserts_namespace"](job, self.answer)
        self.runner = platform["namespace"]()
        self.seeded: dict[str, Any] = {}
        self.told: set[Any] = set()
        self.seen: set[str] = set()
        self.faults = 0
        self.kept: dict[Any, Any] = {}
        self.test = ""
        self.site: Any = None  # The assert that has begun and not passed.
        self.refuted: dict[Any, Any] = {}  # Asserts found false, whose error has not yet arrived.
        self.counts = {"passes": 0, "failures": 0, "errors": 0, "tests_passed": 0}

    def tell(self, kind: str, site: Any = None, **facts: Any) -> None:
        facts.update({"kind": kind, "site": site, "test": self.test, **self.counts})
        self.platform["emit"](self.job["secret"] + repr(facts) + "\n")

    def run(self) -> None:
        job = self.job
        self.platform["set_up"](job, self)
        if job["raising"]:
            self.load_and_test()
            return
        try:
            self.load_and_test()
        except BaseException as error:
            self.raised(error)
            self.tell("stopped")
        else:
            self.tell("finished")

    def load_and_test(self) -> None:
        job, execute = self.job, self.platform["execute"]
        execute(job["imports"], self.platform["namespace"](), "<harness>")
        self.tell("imported")
        execute(job["runner"], self.runner, "<harness>")
        execute(job["answer"], self.answer, "<answer>")
        self.platform["inspect"](self)
        self.tell("loaded", None, missing=[n for n in job["subjects"] if n not in self.answer])
        for name in self.answer:
            if not name.startswith(("__", "_mw")) and name not in job["hidden"]:
                self.asserts[name] = self.seeded[name] = self.answer[name]
        self.asserts["_mw"] = self
        if "answer" in job["hidden"]:
            self.asserts["answer"] = job["text"]
        execute(job["asserts"], self.asserts, "<asserts>")
        self.end_test(False)
        if job["runner"]:
            self.runner["run_tests"](self)
        if not job["patches"]:
            self.platform["inspect"](self)

    def is_the_answers(self, name: str) -> bool:
        is_same = name in self.answer and self.asserts.get(name) is self.answer[name]
        return is_same and name not in self.job["classes"]

    def share(self) -> None:
        """As in one file: the asserts see a global change, and the answer sees their classes."""
        for name in self.job["shared"]:
            if name in self.answer and self.answer[name] is not self.seeded.get(name, self):
                self.asserts[name] = self.seeded[name] = self.answer[name]
        for name in self.job["classes"]:
            if name in self.asserts and name not in self.answer:
                self.answer[name] = self.asserts[name]

    def begin_test(self, name: str) -> None:
        self.test, self.site, self.refuted = name, None, {}
        self.share()
        self.tell("began")

    def end_test(self, is_test: bool = True) -> None:
        """It passed: so the answer has caught any failure that the asserts did not."""
        self.counts["tests_passed"] += is_test
        for site in self.refuted:
            self.tell("swallowed", site, values=self.refuted[site][0])
        self.handled()

    def begin(self, site: int) -> int:
        self.share()
        self.site = site
        self.kept[site] = {}
        if self.is_new(site):
            self.tell("began", site)
        return site

    def keep(self, site: int, slot: str, value: Any) -> Any:
        self.kept[site][slot] = value
        return value

    def holds(self, site: int, condition: Any, why: str = "") -> bool:
        if self.platform["tested"](condition):
            self.passed(site)
            return True
        self.site = site
        self.refuted[site] = ({slot: show(value) for slot, value in self.kept[site].items()}, why)
        return False

    def passed(self, site: int) -> None:
        self.counts["passes"] += 1
        self.site = None
        self.refuted.pop(site, None)

    def handled(self) -> None:
        self.site, self.refuted = None, {}

    def continues(self, site: int, error: BaseException) -> None:
        """Record the failure of an assert, so that the next can run."""
        name = type(error).__name__
        if name == "SkipTest" or not (isinstance(error, Exception) or name == "Failed"):
            raise error
        if self.site not in self.refuted:
            self.site = site
        self.raised(error)

    def raised(self, error: BaseException) -> None:
        site, refuted = self.site, self.refuted.pop(self.site, None)
        self.site = None
        self.counts["failures"] += site is not None
        self.counts["errors"] += site is None
        if self.faults >= MAX_REPORTED_FAULTS or not self.is_new((site, type(error))):
            return
        self.faults += 1
        if refuted and type(error).__name__ != "SkipTest":
            self.tell("failed", site, values=refuted[0], message=refuted[1] or show(error, str))
        else:
            self.tell("raised", site, **self.describe(error))

    def caught(self, error: BaseException) -> None:
        if len(self.seen) < MAX_REPORTED_FAULTS and show(error) not in self.seen:
            self.seen.add(show(error))
            self.tell("caught", None, **self.describe(error))

    def compared(self, value: Any, how: str) -> Any:
        """Look through a value for an object that always agrees.

        A probe calls the object's operators, which may have effects. So the run that gives the
        verdict only says that there are such objects, and another run probes them.
        """
        if type(value) in PLAIN or "compared" in self.told:
            return value
        pending, how = [value], how + " denied" * self.job["denies_a_member"]
        for item in pending:
            if type(item) in PLAIN or type(item).__name__ in self.job["wildcards"]:
                continue
            if type(item) not in CONTAINERS and not self.job["probing"]:
                self.told.add("compared")
                self.tell("compared")
                break
            if type(item) not in CONTAINERS and agrees_with_anything(item, how.split()):
                self.told.add("compared")
                self.tell("always_equal", None, message=show(type(item).__name__, str))
                break
            if isinstance(item, CONTAINERS):
                parts = item.items() if isinstance(item, dict) else item
                pending.extend(itertools.islice(parts, MAX_PROBED_VALUES - len(pending)))
        return value

    def is_new(self, key: Any) -> bool:
        new = key not in self.told
        self.told.add(key)
        return new

    def describe(self, error: BaseException) -> dict[str, Any]:
        return {
            "error": show(type(error).__name__, str),
            "message": show(error, str),
            "frames": self.platform["frames"](error),
        }
