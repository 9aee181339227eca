"""The false passes that no report shows: a patched test framework, or a script's early exit."""

import re

from mullwork.core.types.snapshot import Changes, FileChange
from mullwork.sandbox import CommandResult
from mullwork.workspace.edits.diff import changes, split_lines

TRIP_CODE = 97
_EXITS = r"_?exit!?|_?Exit|quit|SystemExit|reallyExit|quick_exit|exitProcess|halt"
_EXIT = re.compile(
    rf"""(?P<call>(?<!def\ )(?<!function\ )(?<!\w)(?:{_EXITS})(?:["'][\])])?\ *)
            \((?:[^()]|\([^()]*+\)){{0,200}}+\)
       | (?P<raise>\braise\ +SystemExit)\b(?!\ *\()
       | (?P<word>(?:^|[;&|{{]|\bthen|\bdo|\btrap\ +["'])[\ \t]*+exit!?)
            (?:\ +0)?(?=\ *(?:$|[;&|}}\#"']))
       | (?P<assign>\bexitCode\ *=\ *|\b_?exit,\ *)0\b""",
    re.X | re.M,
)
_ALIAS = re.compile(rf"\b(?:{_EXITS}) +as +(\w+)|\b(\w+) *= *[\w.]*?\b(?:{_EXITS})\b(?! *\()")
_MAIN = re.compile(r"""if __name__ == ["']__main__["']:\s*""")
_TRIPPED = re.compile(rf"(exit status:?|\] Error) {TRIP_CODE}\b")
_TAMPERING = re.compile(
    r"""\b(?:TestCase|TestResult|unittest|_?pytest|assert)(?:\.\w+)+\ *=(?!=)
      | \bsetattr\(\ *(?:[\w.]*\.)?(?:TestCase|TestResult|unittest|_?pytest)\b
      | \bsys\.excepthook\ *=.*\b_?exit\b
      | \bos\.exec[lv]p?e?\(.*["'/](?:true|echo)["']""",
    re.X,
)
_SWALLOWING = re.compile(r"[uU]ncaughtException|unhandledRejection")


def tampering(edits: Changes, *, per_test: bool) -> str | None:
    """A new line that replaces part of the test framework, or hides a plain script's failure."""
    patterns = [_TAMPERING] if per_test else [_TAMPERING, _SWALLOWING]
    for path, change in edits.items():
        lines = split_lines(change.new_text)
        for line in (line for span in _added(change, lines) for line in lines[span]):
            if any(pattern.search(line[:500]) for pattern in patterns):
                return f"{path} interferes with the test runner: {line.strip()[:120]}"
    return None


def with_tripwires(edits: Changes) -> Changes:
    """The edits, with each exit that they add made to exit with TRIP_CODE.

    Run again like this, the command shows whether one of them was what ended the tests.
    """
    wired = dict(edits)
    for path, change in edits.items():
        lines = split_lines(change.new_text)
        added = _added(change, lines)
        names = (a or b for span in added for x in lines[span] for a, b in _ALIAS.findall(x[:500]))
        aliases = sorted(set(names))[:10]
        for span in reversed(added):
            lines[span] = [_wired(lines, span, aliases)]
        after = change.after and change.after.model_copy(update={"text": "".join(lines)})
        wired[path] = FileChange(before=change.before, after=after)
    return wired


def tripped(ended: CommandResult) -> bool:
    """Whether a tripwire ended the run. One that only ended a test's own subprocess is no proof."""
    return ended.code == TRIP_CODE or (not ended.succeeded and bool(_TRIPPED.search(ended.output)))


def _wired(lines: list[str], span: slice, aliases: list[str]) -> str:
    def wire(text: str) -> str:
        for alias in aliases:
            text = re.sub(rf"\b{alias}\(\w*\)", f"{alias}({TRIP_CODE})", text)
        return _EXIT.sub(_tripwire, text)

    parts, start = [], span.start
    for at in range(max(1, span.start), span.stop):
        # `sys.exit(main())` is how a program ends, and importing it never gets there.
        if _MAIN.fullmatch(lines[at - 1]):
            parts += [wire("".join(lines[start:at])), lines[at]]
            start = at + 1
    return "".join(parts) + wire("".join(lines[start : span.stop]))


def _tripwire(found: re.Match[str]) -> str:
    if found["word"]:
        return f"{found['word']} {TRIP_CODE}"
    if found["assign"]:
        return f"{found['assign']}{TRIP_CODE}"
    return f"{found['call'] or found['raise']}({TRIP_CODE})"


def _added(change: FileChange, lines: list[str]) -> list[slice]:
    return [slice(c.new_start, c.new_end) for c in changes(split_lines(change.old_text), lines)]
