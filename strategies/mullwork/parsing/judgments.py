"""Reading a judge's score and verdict. A reply that gives two never gets the better one."""

import re

_MARKUP = re.compile(r"""[*#$]|\\boxed\{|(?<![a-zA-Z0-9])_++|_++(?![a-zA-Z0-9])|</\w{1,20}>""")
_JSON_FIELD = re.compile(r"""(?:[{,]|^) ?["'](\w[\w ]{0,30})["'] ?: ?["']?""", re.MULTILINE)
_SENTENCE_START = r"(?:^(?!>)[\W\d]{0,6}?|(?<=[.!?;,] )|(?<=。))(?<![\"“'`])"
_SUPPOSES = re.compile(r"\b(?:would|could|if|gets?|not|says?|than)\b|n['’]t")
_FINAL = r"(?P<final>(?:my |the )?(?:final|overall) )"
_NUMBER = r"[-−]?(?:\d{1,6}+(?:[.,]\d{1,20}+)?+|\.\d{1,20}+)(?![\d_]|[a-z])"
# What follows a rating or a verdict is a pause, never more words or a choice.
_PAUSE = (
    r"(?=[\]'\">)]{0,2}(?:$|[.,;:!]| ?[–—(}]| -| because| since| as | [^\w\s/|?=+]))"
    r"(?! ?(?:-|–|to |or ) ?\d{1,3}(?! ?[a-z]))"
)
_RATING = (
    rf"[\[ ]{{0,4}}+(?P<value>{_NUMBER})\]{{0,2}}"
    rf"(?: ?\(?(?:/|out of|of|on a (?:scale (?:of|from) )?\d ?(?:-|to)) ?(?P<scale>{_NUMBER})"
    rf"(?: scale)?\)?| ?(?P<percent>%))?+(?: points?)?+{_PAUSE}"
)
_SCORE = re.compile(
    rf"(?:{_FINAL}|(?P<leads>{_SENTENCE_START})|(?<![a-z]))(?:score|rating|grade)"
    rf"(?: ?\((?P<note>[^()\n]{{0,40}})\))? ?(?:[:：=>]|- |– |is:)\s{{0,4}}+{_RATING}",
    re.MULTILINE,
)
_SPOKEN_SCORE = re.compile(
    rf"{_SENTENCE_START}(?:i(?: would|'d)? (?:rate|give|score)(?: [a-z']{{1,15}}){{0,5}}"
    rf"|(?:the|my) (?:final )?(?:score|rating) is) {_RATING}(?=\.?$)",
    re.MULTILINE,
)
_LONE_SCORE = re.compile(_RATING, re.MULTILINE)

_PASS = r"pass(?:ed|es)?|correct|yes"
_FAIL = r"fail(?:ed|s)?|incorrect|no|wrong"
_WORD = re.compile(
    r"[^\w]{0,6}+(?P<negated>(?:(?:does|did|is) )?not (?:a )?|(?:doesn|didn|isn)['’]t )?"
    rf"(?:(?P<passed>{_PASS})|{_FAIL}){_PAUSE}"
)
_ECHO = re.compile(
    rf"\b(?:{_PASS}|{_FAIL})\W{{0,3}}(?:or|/|\|)\W{{0,3}}(?:{_PASS}|{_FAIL})\b", re.IGNORECASE
)
_VERDICT = re.compile(
    rf"(?:{_FINAL}|(?P<leads>{_SENTENCE_START}(?:the |my )?)|\b)"
    r"(?P<label>verdict|judge?ment|decision|(?:conclusion|overall|result)(?! is))"
    r" ?(?:[:：=>]|- |is\b:?|$)\s?",
    re.MULTILINE,
)
_HEDGE = re.compile(r"\W{0,3}(?:but|if|only if|except|unless|however|or|provided|once)\b")


def _plain(text: str) -> str:
    """Without emphasis and blank lines, and with each field of JSON as a labelled line."""
    lines = (" ".join(line.split()) for line in _MARKUP.sub("", text).splitlines())
    plain = "\n".join(line for line in lines if line and not line.startswith("```"))
    return _JSON_FIELD.sub(r"\n\1: ", plain).strip() if "{" in plain else plain


def read_score(text: str) -> float | None:
    """A judge's rating out of 10, or out of the denominator that it gives, from 0 to 1."""
    plain = _plain(text).lower()
    ratings = list(_SCORE.finditer(plain))
    # A criterion's, such as "Clarity score: 9", does not count.
    ratings = [r for r in ratings if r["final"] or r["leads"] is not None or _signs_off(r, ratings)]
    finals = [rating for rating in ratings if rating["final"]]
    if finals and not _SUPPOSES.search(plain, ratings[0].end(), finals[-1].start()):
        ratings = finals
    shares = list(map(_share, ratings or _SPOKEN_SCORE.finditer(plain))) or _lone_scores(plain)
    if not shares or shares[-1] is None:
        return None
    return shares[-1] if all(share is None or share >= shares[-1] for share in shares) else None


def _signs_off(label: re.Match[str], labels: list[re.Match[str]]) -> bool:
    """Whether a label within a line is the only one, and ends the reply as the prompt asks."""
    if len(labels) > 1 or not re.fullmatch(r"\W*+(?:pass)?\W*+", label.string[label.end() :]):
        return False
    line = label.string[: label.start()].rpartition("\n")[2]
    is_criterion = re.fullmatch(r"\W*+\w++ ", line) and "so" not in line.split()
    return not is_criterion and not _SUPPOSES.search(line.rpartition(". ")[2])


def _lone_scores(plain: str) -> list[float | None]:
    """Among other lines, "3/4" is arithmetic and "1." begins a list."""
    lines = plain.split("\n")
    ratings = filter(None, map(_LONE_SCORE.match, dict.fromkeys([lines[0], lines[-1]])))
    return [
        _share(rating)
        for rating in ratings
        if rating["scale"] in ("10", "100") or rating[0] == plain.removesuffix(".")
    ]


def _share(rating: re.Match[str]) -> float | None:
    noted = re.search(r"(?:-|–|/|to|of) ?(\d+)", rating.groupdict().get("note") or "")
    scale = "100" if rating["percent"] else rating["scale"] or (noted[1] if noted else "10")
    value, top = (float(n.replace(",", ".").replace("−", "-")) for n in (rating["value"], scale))
    return value / top if top > 0 and 0 <= value <= top else None


def read_verdict(text: str) -> bool | None:
    """The last labelled verdict; else the one that the reply ends or begins with, by itself."""
    written = _ECHO.sub("…", _plain(text))
    plain = written.lower()
    stated, said_at = [], 0
    labels = list(_VERDICT.finditer(plain))
    for label in labels:
        verdict = _verdict(plain[label.end() : label.end() + 100].partition("\n")[0])
        leads = label["final"] or label["leads"] is not None
        counts = leads or verdict is False or _signs_off(label, labels)
        if counts and (verdict is not None or label["label"] == "verdict"):
            stated += [] if plain.startswith("…", label.end()) else [verdict]
            said_at = label.end()
    if not stated:
        sentences = re.split(r"\n|(?<=[.!?]) ", plain)
        ends = (_WORD.fullmatch(each.rstrip(".!")) for each in (sentences[0], sentences[-1]))
        stated = [_verdict(end[0]) for end in ends if end and _stands_alone(end, plain)]
    if not stated or not stated[-1]:
        return stated[-1] if stated else None
    taken_back = re.search(r"\b(?:fail(?:s|ed)?|false)\b", plain[said_at:]) if said_at else None
    return None if False in stated or taken_back or re.search(r"\bFAIL\b", written) else True


def _stands_alone(word: re.Match[str], plain: str) -> bool:
    """A "Yes." may answer some other question than the one asked, unless it is the whole reply."""
    return bool(re.search("pass|fail", word[0])) or word[0] == plain.rstrip(".!")


def _verdict(said: str) -> bool | None:
    if not (match := _WORD.match(said)):
        return None
    passed = bool(match["passed"]) != bool(match["negated"])
    # A "yes" with more words may answer some other question.
    says_more = match["passed"] == "yes" and re.search(r"\w", said[match.end() :])
    return None if passed and (says_more or _HEDGE.match(said, match.end())) else passed
