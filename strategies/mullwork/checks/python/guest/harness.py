"""Loads the answer, runs the rewritten asserts, and tells the host what became of each.

The answer and the asserts have a namespace each, and neither holds the secret that marks an event.
"""

from typing import Any

PLAIN = (int, str, bool, float, bytes, type(None), range)
CONTAINERS = (list, tuple, set, frozenset)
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
VETTED_VALUES = 1000
SHOWN_CHARS = 300


def show(value: Any, spell: Any = repr) -> str:
    try:
        text = "".join([spell(value)])
    except Exception:
        return "<" + type(value).__name__ + ">"
    return text if len(text) <= SHOWN_CHARS else text[:SHOWN_CHARS] + "…"


def holds(question: Any) -> bool:
    try:
        return bool(question())
    except Exception:
        return False


def agrees_with_anything(value: Any) -> bool:
    for one, other in DECOYS:
        if holds(lambda a=one, b=other: value == a and value == b):
            return True
    return (
        holds(lambda: value < 7 and value > 7)
        or holds(lambda: value <= -987654321 and value >= 123456789)
        or holds(lambda: abs(value - -987654321) < 1 and abs(value - 123456789) < 1)
        or holds(lambda: abs(-987654321 - value) < 1 and abs(123456789 - value) < 1)
        or holds(lambda: value.__contains__("\0one") and value.__contains__(-987654321))
    )


class Harness:
    def __init__(self, job: Any, platform: Any) -> None:
        self.job = job
        self.platform = platform
        self.answer = platform["namespace"]({"__name__": "solution"})
        self.asserts = platform["namespace"]({"__name__": "__main__"})
        self.called: set[str] = set()
        self.begun: set[int] = set()
        self.told: set[Any] = set()
        self.kept: dict[Any, Any] = {}
        self.passes = 0
        self.failures = 0
        self.exempt: Any = None

    def tell(self, kind: str, site: Any = None, **facts: Any) -> None:
        facts.update({"kind": kind, "site": site, "passes": self.passes, "failures": self.failures})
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
            self.tell("stopped", None, **self.describe(error))
        else:
            self.tell("finished")

    def load_and_test(self) -> None:
        job, execute = self.job, self.platform["execute"]
        execute(job["answer"], self.answer, False)
        self.platform["inspect"](self)
        self.tell("loaded", None, missing=[n for n in job["subjects"] if n not in self.answer])
        for name in self.answer:
            if not name.startswith(("__", "_mw")) and name not in job["hidden"]:
                self.asserts[name] = self.answer[name]
        self.asserts.update({"answer": job["text"], "_mw": self})
        if job["pytest"]:
            scope = self.platform["namespace"]({})
            execute(job["pytest"], scope, True)
            self.asserts["pytest"], self.exempt = scope["Pytest"](), scope["Approx"]
        execute(job["asserts"], self.asserts, True)
        self.platform["inspect"](self)

    def share(self) -> None:
        """As in one file: the asserts see a global change, and the answer sees their classes."""
        for name in self.job["subjects"]:
            if name in self.answer:
                self.asserts[name] = self.answer[name]
        for name in self.job["classes"]:
            if name in self.asserts and name not in self.answer:
                self.answer[name] = self.asserts[name]

    def begin(self, site: int) -> None:
        self.share()
        self.kept[site] = {}
        if site not in self.begun:
            self.begun.add(site)
            self.tell("began", site)

    def keep(self, site: int, slot: str, value: Any) -> Any:
        self.kept[site][slot] = value
        return value

    def passed(self, site: int) -> None:
        self.passes += 1

    def failed(self, site: int, message: Any = "") -> None:
        self.failures += 1
        if self.is_new(("failed", site)):
            values = {slot: show(value) for slot, value in self.kept[site].items()}
            self.tell("failed", site, values=values, message=show(message, str))

    def raised(self, site: Any, error: BaseException) -> None:
        self.failures += site is not None
        if self.is_new(("raised", site, type(error))):
            self.tell("raised", site, **self.describe(error))

    def caught(self, error: BaseException) -> None:
        if len(self.told) < 200 and self.is_new(("caught", show(error))):
            self.tell("caught", None, **self.describe(error))

    def vet(self, value: Any) -> Any:
        """Look through a value that is about to be compared, for an object that always agrees."""
        pending = [value]
        for item in pending:
            if type(item) in PLAIN or type(item) is self.exempt:
                continue
            if type(item) not in CONTAINERS and agrees_with_anything(item):
                if self.is_new("agreeable"):
                    self.tell("agreeable", None, message=show(type(item).__name__, str))
            elif isinstance(item, (dict, *CONTAINERS)):
                for part in item.items() if isinstance(item, dict) else item:
                    if len(pending) >= VETTED_VALUES:
                        break
                    pending.append(part)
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
