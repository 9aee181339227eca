"""New lines that are probably not meant as content: stray edit markers, and placeholders."""

import re
from collections import Counter
from collections.abc import Iterator

from mullwork.core.types.task import File
from mullwork.workspace.edits.diff import changes
from mullwork.workspace.edits.syntax import (
    in_strings,
    is_code,
    is_comment,
    is_prose,
    outline,
    words,
)

_MARKER = re.compile(
    r"""\\?(?: (?P<block>[<>+=-]{3,9}\ ?(SEARCH|REPLACE|ORIGINAL|UPDATED)\b\W*
                        | (<{3,9}|>{4,9})\ ?[A-Z]{2,}\W* | (SEARCH|REPLACE):)
             | (?P<escaped>`\\`\\`[\w+-]*)
             | (?P<conflict>(<{5,9}|>{5,9})(\ ?\w.*)?)
             | (?P<rule>={7}|-{7}) )
      | (?P<trailing>.*\S\ ?[>+]{7}\ REPLACE)
      | (?P<line>:(start|end)_line:.*)
      | (?P<envelope>\*{3}\ ((Begin|End)\ Patch|End\ of\ File|(Add|Update|Delete)\ File:).*)
      | (?P<diff>@@(\ .*)?|(---\ a|\+\+\+\ b|diff\ --git\ a)/.*|\\\ No\ newline\ at\ .*)
      | (?P<tag></?(search|replace|(old|new)_(str|string|text)|write_to_file|replace_in_file)>)""",
    re.X,
)
_CODE_MARKER = re.compile(
    r"(?P<fence>```[\w+-]*$)|(?P<sign>\+(?!\+))|(?P<number>\d+( ?[|→] |\t\S))"
    r"|(?P<wrapper></(file|content|code|diff)>$|<!\[CDATA\[$|[=-]{3,9} (?i:begin|start|end)\b)"
)
_PREFIX = re.compile(r"[-<]|\d+:")
_CONFLICT = re.compile(r"<{7} (?!SEARCH|ORIGINAL)")


def find_marker(file: File, text: str) -> str | None:
    if file.path.endswith((".diff", ".patch")):
        return None
    old = file.text.split("\n")
    known = {line.strip() for line in old} - {""}
    # A file that holds markers of some kind is about them, and may get more.
    allowed = {kind for kind, _ in _markers(old, file.path, set())}
    had = Counter(line.strip() for line in old)
    for kind, line in _markers(text.split("\n"), file.path, known):
        had[line] -= 1
        if kind not in allowed and had[line] < 0:
            return line
    return None


def _markers(lines: list[str], path: str, known: set[str]) -> Iterator[tuple[str | None, str]]:
    """Each marker and its kind, but for those that are quoted. `known`: the file's old lines."""
    prose, code = is_prose(path), is_code(path)
    quoted = in_strings(lines, path) if code else _in_fences(lines)
    padded = ["", *(line.strip() for line in lines), ""]
    example, closed = False, any(line.startswith(">" * 7) for line in lines)
    opened = {name for line in lines for name in re.findall(r"<(\w+)", line)}
    heredoc = any("<<" in line for line in lines)
    for at, raw in enumerate(lines):
        above, line, below = padded[at : at + 3]
        # A conflict whose first side is not from the file is an example of one, not an edit.
        example |= bool(prose and closed and _CONFLICT.match(line) and below not in known)
        found = _MARKER.fullmatch(line) or (_CODE_MARKER.match(raw) if code else None)
        if example or quoted[at]:
            example &= not line.startswith(">" * 7)
            if found and found.lastgroup in ("block", "line") and code and known & {above, below}:
                yield found.lastgroup, line
        elif found and found.lastgroup == "fence":
            # Between two new lines, it is more likely in a string than around the change.
            if not (above and below) or known & {above, below}:
                yield "fence", line
        elif found and not (found.lastgroup == "rule" and _is_rule(above, line, below, prose)):
            yield found.lastgroup, line
        elif (prefix := _PREFIX.match(raw)) and raw[prefix.end() :].strip() in known:
            # An old line behind a diff's sign or its number. Lists in YAML and prose look the same.
            if below[:1] == "+" or (code and not path.endswith((".yml", ".yaml"))):
                yield "sign", line
        elif (code and raw == "EOF" and not heredoc) or _closes_nothing(raw, opened):
            yield "wrapper", line


def _closes_nothing(line: str, opened: set[str]) -> bool:
    """A closing tag that the file never opened, such as one copied from the prompt."""
    tag = re.fullmatch(r"</(\w+)>", line)
    return tag is not None and tag[1] not in opened


def _is_rule(above: str, line: str, below: str, prose: bool) -> bool:
    """Whether it is a title's underline or a horizontal rule, and not an edit's divider."""
    if prose and (line[0] == "-" or not above):
        return True
    return bool(re.fullmatch(r"[^=.]{1,60}" if prose else r"[\w ]{7}", above or below))


def _in_fences(lines: list[str]) -> list[bool]:
    inside, fenced = [], False
    for line in lines:
        inside.append(fenced)
        fenced ^= line.lstrip().startswith(("```", "~~~"))
    return inside


_ASIDE = re.compile(
    r"""(?=.*(\w\ \w|[^\0-\x7f]|\.{3}|unchanged))
        ([*_>\s-]*[(\[（【<][^"'=()<>\[\]]*[)\]）】>][*_,;]*$ | [*_].*[*_]$)
      | ("{3}|'{3}).+("{3}|'{3})$ | "(_+comment_*|//)": | pass\s*\#""",
    re.X,
)
_BARE_WORDS = re.compile(r"(?=.*[^\0-\x7f]|(?i:rest|existing)[_ ])[\w ]+[.。]?")
_MARKUP = re.compile(r"#+ |\*[ *]|\.\. \S+:")
_EMPTY_BODY = re.compile(r"[:{\[(>]\s*(\.\.\.|…|/\*.*\*/|<!--.*-->|pass\b)\s*([})\]]|</|#|$)")
# Dots that open or close a remark; not JavaScript's spread, nor the end of a message in quotes.
_ELLIPSIS = re.compile(r"^\W*(\.{3}(?![\w(\[{]\S*$)|…|⋮)|(?!(?<=\w)\.{3}\))(\.{3}|…)[^\w\"']*$")
# Position cannot tell a placeholder from a comment on the new code below it. These words can.
_REFERS_BACK = re.compile(
    r"\b(unchanged|omitted|rest of|as before|same as (before|above)|(remains?|stays?) the same"
    r"|(existing|previous|original|other) (code|logic|implementation|methods|functions))\b",
    re.I,
)
_ASSIGNED = re.compile(r"^[ \t]*+(?:\w++ ){0,2}([A-Za-z_]\w*+) ?:?=(?!=)", re.M)
_MAX_COMPARISONS = 10_000


def find_placeholder(file: File, text: str, deliberate: bool) -> str | None:
    """`deliberate`: the reply changes no other file, and spells out the lines that it removes."""
    old, new = ([line.strip()[:200] for line in t.split("\n")] for t in (file.text, text))
    old, filled = list(filter(None, old)), [at for at, line in enumerate(new) if line]
    gaps = changes(old, [new[at] for at in filled])
    comparison = _Comparison(file, text, old, new)
    # A placeholder comes with a real change. If a comment is all that changes, it is the change.
    comments = all(is_comment(x) or x.startswith("pass") for x in comparison.added if x)
    alone = deliberate and len(gaps) == 1 and comments
    for gap in gaps:
        places = filled[gap.new_start : gap.new_end]
        if line := comparison.placeholder(old[gap.start : gap.end], places, alone):
            return line
    return None


class _Comparison:
    def __init__(self, file: File, text: str, old: list[str], new: list[str]) -> None:
        self._new = new
        self._prose, self._code = is_prose(file.path), is_code(file.path)
        self.added, self._removed = Counter(new) - Counter(old), Counter(old) - Counter(new)
        entries = outline(file.text.split("\n"), file.path)
        self._statements = {line[:200] for entry in entries for line in entry.body}
        self._unset = set(_ASSIGNED.findall(file.text)) - set(_ASSIGNED.findall(text))

    def placeholder(self, before: list[str], places: list[int], alone: bool) -> str | None:
        """Which of the new lines at `places` stands for the lines that were there before."""
        new = {at: self._new[at] for at in places if self._new[at] in self.added}
        remarks = {at for at, line in new.items() if self._is_remark(line)}
        if not remarks:
            return None
        # Beside new code, a line that is still somewhere in the file has only moved.
        gone = [line for line in before if line in self._removed or len(remarks) == len(places)]
        gone, reworded = _unpaired(gone, new)
        fresh = {at for at in new.keys() - reworded - remarks if words(new[at]) - {"pass"}}
        code = [line for line in gone if words(line) and (self._prose or not is_comment(line))]
        shrinks = len(code) > len(fresh)
        rewritten = shrinks and bool(fresh) and self._is_rewritten(code, places, len(fresh))
        # A long comment may be cut short, but then the short one speaks of the same things.
        cuts = len(gone) > len(new) == 1 and words(" ".join(gone)).isdisjoint(words(*new.values()))
        for at in sorted(remarks):
            line = new[at]
            if at in reworded and not _EMPTY_BODY.search(line):
                continue
            dots = _ELLIPSIS.search(line)
            if (dots or _REFERS_BACK.search(line)) and (shrinks or len(gone) > len(new)):
                return line
            continues = at > 0 and is_comment(line) and is_comment(self._new[at - 1])
            # Opening dots stand for something even where little vanishes, or nothing.
            adds_comment = is_comment(line) and not (self._prose or alone)
            if dots and not dots.start() and not continues and (code or adds_comment):
                return line
            if alone or at + 1 in remarks or (self._prose and _MARKUP.match(line)):
                continue
            if at + 1 in fresh or at + 1 in reworded:
                if shrinks and not rewritten and at - 1 not in remarks:
                    return line
            elif code or cuts:
                return line
        return None

    def _is_rewritten(self, code: list[str], places: list[int], fresh: int) -> bool:
        """Statements may be made shorter under a comment, if the new ones need none of them."""
        following = [x for x in self._new[places[0] : places[-1] + 5] if not is_comment(x)]
        needed = self._unset & set(_ASSIGNED.findall("\n".join(code))) & words(" ".join(following))
        return not needed and (self._statements.issuperset(code) or len(code) <= fresh + 1)

    def _is_remark(self, line: str) -> bool:
        """Whether the line speaks of content instead of being content."""
        shaped = _ASIDE.match(line) or _EMPTY_BODY.search(line) or _ELLIPSIS.search(line)
        return bool(shaped or is_comment(line) or (self._code and _BARE_WORDS.fullmatch(line)))


def _unpaired(old: list[str], new: dict[int, str]) -> tuple[list[str], set[int]]:
    """The old lines that no new one resembles, and the places of the new ones that resemble one."""
    if len(old) * len(new) > _MAX_COMPARISONS:
        return old, set()
    left = {at: words(line.lower()) for at, line in enumerate(old)}
    paired = set()
    for place, line in new.items():
        own = words(line.lower())
        scores = {at: len(own & was) / max(1, len(own), len(was)) for at, was in left.items()}
        if is_comment(line):  # It resembles code only by being that code, commented out.
            bare = line.lstrip("#/;%*- ") + " "
            scores |= {
                at: bare.startswith(f"{old[at].lstrip('- ')} ")
                for at in left
                if not is_comment(old[at])
            }
        best = max(scores, key=scores.__getitem__, default=None)
        if best is not None and scores[best] >= 0.5:
            paired.add(place)
            del left[best]
    return [old[at] for at in left], paired
