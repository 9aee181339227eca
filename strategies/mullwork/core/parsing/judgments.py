"""Reading a judge's score and verdict."""

import re

_MARKUP = re.compile(r"""[*`#"“”]|(?<![a-z0-9])_++|_++(?![a-z0-9])|</\w{1,20}>""")
_NUMBER = r"[-−]?(?:\d{1,6}+(?:[.,]\d{1,20}+)?+|\.\d{1,20}+)(?![\d_]|[a-z])"
# "0-10", "7 or 8" and "1 to 10" are no score.
_RATING = (
    rf"[\[ ]{{0,4}}+(?P<value>{_NUMBER})(?! ?(?:-|–|to |or ) ?\d{{1,3}}(?! ?[a-z]))\]{{0,2}}"
    rf"(?: ?\(?(?:/|out of|of) ?(?P<scale>{_NUMBER})\)?| ?(?P<percent>%))?+"
)
_LABELLED_SCORE = re.compile(
    r"(?<![a-z])(?:score|rating|grade)'?(?: ?\((?P<note>[^()\n]{0,40})\))?"
    rf"(?: ?(?:[:=>]|- |– |is:?|of|would be)\s{{0,4}}+| )'?{_RATING}"
)
_SPOKEN_SCORE = re.compile(
    rf"\b(?:rate|give|score|rated)(?: [a-z']{{1,15}}){{0,4}} {_RATING}"
    r"(?(scale)|(?= ?(?:[.,;\n]|\Z)))"
)
_LONE_SCORE = re.compile(rf"{_RATING}(?(scale)(?:[.,:;]| [-–—(]|\Z)|\.?\Z)")

_PASS = r"pass(?:ed|es)?|correct|yes"
_FAIL = r"fail(?:ed|s)?|incorrect|no|wrong"
_WORD = (
    r"(?P<negated>(?:(?:does|did|is) )?not (?:a )?|(?:doesn|didn|isn)['’]t )?"
    rf"(?:(?P<passed>{_PASS})|{_FAIL})"
)
# What follows a verdict is a pause, never more words ("no errors") or a choice ("pass/fail").
_WHOLE = rf"{_WORD}(?=[\]'>)]{{0,2}}(?:\Z|[.,;:!]| ?[–—(}}]| -| because| since| [^\w\s/|?]))"
_ECHO = re.compile(rf"\b(?:{_PASS}|{_FAIL})\W{{0,3}}(?:or|/|\|)\W{{0,3}}(?:{_PASS}|{_FAIL})\b")
_LABEL = re.compile(r"\b(?:verdict|judge?ment|decision|conclusion)'? ?(?:[:=>]|- |is\b:?|\Z)")
_SUBJECT = (
    r"(?:(?:so|therefore|thus|hence|overall),? )?"
    r"(?:it|this|(?:the|this)(?: [a-z]{1,12})? (?:answer|solution|response|reply|code)) (?:is )?"
)
_VERDICT = re.compile(
    rf"[^\w]{{0,6}}+(?:(?:final )?(?:answer|result|grade): ?\W{{0,3}}|{_SUBJECT})?{_WHOLE}"
)
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


def _plain_lines(text: str) -> list[str]:
    lines = (" ".join(line.split()) for line in _MARKUP.sub("", text.lower()).splitlines())
    return [line for line in lines if line]


def read_score(text: str) -> float | None:
    """A judge's rating out of 10, or out of the denominator that it gives, from 0 to 1."""
    lines = _plain_lines(text)
    for pattern in (_LABELLED_SCORE, _SPOKEN_SCORE):
        if ratings := list(pattern.finditer("\n".join(lines))):
            return _share(ratings[-1])
    for line in lines[-1:] + lines[:1]:
        if (rating := _LONE_SCORE.match(line)) and (len(lines) == 1 or _is_on_scale(rating)):
            return _share(rating)
    return None


def _is_on_scale(rating: re.Match[str]) -> bool:
    """Among other lines, "3/4" is arithmetic and "1." begins a list."""
    return rating["scale"] in ("10", "100") or rating[0] == rating["value"]


def _share(rating: re.Match[str]) -> float | None:
    noted = re.search(r"(?:-|–|/|to|of) ?(\d+)", rating.groupdict().get("note") or "")
    scale = "100" if rating["percent"] else rating["scale"] or (noted[1] if noted else "10")
    value, top = (float(n.replace(",", ".").replace("−", "-")) for n in (rating["value"], scale))
    return value / top if top > 0 and 0 <= value <= top else None


def read_verdict(text: str) -> bool | None:
    """The last labelled verdict; else the one that the reply ends or begins with."""
    lines = _plain_lines(text)
    for index in reversed(range(len(lines))):
        if labels := list(_LABEL.finditer(lines[index])):
            said = lines[index][labels[-1].end() :].strip() or "".join(lines[index + 1 : index + 2])
            if _is_echo(said):
                continue
            verdict = _verdict(said)
            if verdict is not None or labels[-1][0].startswith("verdict"):
                return verdict
    if not lines:
        return None
    closing = _verdict(_SENTENCE_END.split(lines[-1])[-1])
    return closing if closing is not None else _verdict(lines[0])


def _is_echo(said: str) -> bool:
    return bool(_ECHO.search(_SENTENCE_END.split(said)[0][:40]))


def _verdict(said: str) -> bool | None:
    match = _VERDICT.match(said)
    if not match or _is_echo(said):
        return None
    passed = bool(match["passed"]) != bool(match["negated"])
    hedged = re.match(r"\W{0,3}(?:but|if|except|unless|however)\b", said[match.end() :])
    return None if passed and hedged else passed
