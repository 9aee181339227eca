"""Reading the final answer of a worked reply."""

import re
from collections.abc import Sequence

from mullwork.core.parsing.equality import answer_key, is_number, json_document, unwrap
from mullwork.core.parsing.fences import code_blocks, unfence

MAX_BARE_CHARS = 80
"""A one-line reply up to this long is its own answer."""

_ANSWER = (
    r"answer|antwort|antwoord|réponse|respuesta|resposta|risposta|răspuns|svar|vastaus|odpowiedź"
    r"|odpověď|válasz|cevap|jawaban|đáp án|ответ|відповідь|απάντηση|答案|答え?|回答|解答|정답|답"
    r"|उत्तर|คำตอบ|الإجابة|الجواب|תשובה"
)
# The line that the prompt asks for, and the forms in which models are trained to give it.
_LABEL = re.compile(
    rf"(?:^|(?<=[.!?] )|(?<=。))[ #*_>-]{{0,8}}+(?:(?:so|thus|therefore),? )?(?:the |my )?"
    rf"(?P<final>final |最终|最終)?(?:correct )?(?:{_ANSWER})(?: finale?)?[*_ ]{{0,4}}+[:：=]"
    r"|^[#* ]{0,8}final answer[* ]{0,4}$|^#### (?=\W?\d[\d,.]*+ *+$)|<answer>",
    re.IGNORECASE | re.MULTILINE,
)
_PHRASE = re.compile(
    r"\b(?:the|my|our) (?:(?:final|correct|right) )?answer[*_ ]{0,4}+(?:[:=]|is\b[*_ ]{0,4}+:?)"
    r"|^answer is\b:?|答案[是为][:：]?",
    re.IGNORECASE | re.MULTILINE,
)
_NEW_QUESTION = re.compile(
    r"^[ #*]{0,8}+(?:question|q|problem|example|exercise|user|human) ?\d{0,3}\**[:：]",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"""(?:(?<=[^\W\d]{4})|(?<=[\d"'*)$]))[.!] +(?=[A-Z])|。""")
_PARAGRAPH_END = re.compile(r"\n[ \t]*+\n\s*+")
_GOES_ON = re.compile(r"(?:[:,;=(\[{]|\band|\$\$)\Z")
_NEXT_PART = re.compile(r"\s*+(?:[-*•] |\(?\w{1,2}[.)] |\w{1,3} ?= ?\S)")
_BOX = "\\boxed{"
_NEGATION = re.compile(r"(?:\bnot|n['’]t|\bnever|\bneither|\bnor)(?: an?| the)?\W{1,4}\Z", re.I)
# A lone letter is also a unit, a vitamin or an initial, so it must be offered as a choice.
_OFFERS_A_LETTER = re.compile(
    r"(?:\A|[.,:：/\n]|\b(?:option|choice|letter|pick|choose|select|with|is|be|so|or|and|say))"
    r"""[ *_"'`(\[]*\Z|\(\Z""",
    re.IGNORECASE,
)


def final_answer(text: str, choices: Sequence[str] = ()) -> str | None:
    """The answer that a reply gives, as written; with `choices`, the one that it names."""
    text = text.replace("\r\n", "\n")
    bare = unfence(text) if text.lstrip().startswith("`") else text.strip()
    stated = None if json_document(bare) is not None else _stated(text)
    if choices:
        return _choice(text if stated is None else stated, choices)
    if stated is not None:
        return stated or None
    if json_document(bare) is not None:
        return bare
    return (unwrap(bare) or None) if len(bare) <= MAX_BARE_CHARS and "\n" not in bare else None


def _stated(text: str) -> str | None:
    """None if no answer is marked as such, and empty if what is marked has no one reading."""
    if not (first := _LABEL.search(text) or _PHRASE.search(text)):
        return _boxed(text)
    if question := _NEW_QUESTION.search(text, first.end()):  # The model set itself another task.
        text = text[: question.start()]
    labels, phrases = list(_LABEL.finditer(text)), list(_PHRASE.finditer(text))
    *earlier, last = labels or phrases
    # In "Answer: The answer is 4", the phrase is still the label.
    again = _PHRASE.match(text, len(text) - len(text[last.end() :].lstrip(" \n*_")))
    answer = _after(text, again or last)
    rivals = []
    if (
        earlier
        and "?" in text[earlier[-1].end() : last.start()]
        and not last.groupdict().get("final")
    ):
        rivals.append(_after(text, earlier[-1]))  # It may answer a question of its own.
    if labels and phrases and phrases[-1].start() >= last.end():
        rivals += filter(is_number, [_after(text, phrases[-1])])
    return answer if all(answer_key(rival) == answer_key(answer) for rival in rivals) else ""


def _after(text: str, label: re.Match[str]) -> str:
    rest = re.sub(r"\A[*_]++(?=\s)", "", text[label.end() :]).partition("</answer>")[0]
    line = rest.partition("\n")[0].strip()
    if line.endswith((":", "：")):  # "The answer is as follows:"
        line, rest = "", rest.partition("\n")[2]
    rest = rest.strip()
    if rest.startswith("```") and (blocks := code_blocks(rest)):
        return blocks[0].text.strip()
    if json_document(rest) is not None:
        return rest
    if (boxed := _boxed(rest)) is not None and (_BOX in line or not is_number(line)):
        return boxed
    paragraph = _PARAGRAPH_END.split(rest, maxsplit=1)[0]
    following = paragraph.partition("\n")[2]
    if following and (not line or _GOES_ON.search(line) or _NEXT_PART.match(following)):
        return unwrap(paragraph)
    line = (
        _SENTENCE_END.split(paragraph.partition("\n")[0], maxsplit=1)[0].strip().removesuffix(".")
    )
    if line.count("**") == 1 and line.endswith("**"):  # The bold began before the label.
        line = line.removesuffix("**")
    # A heading, or the first of several items, is what different answers may have in common.
    is_part = _GOES_ON.search(line) and unwrap(line) == line
    return unwrap(rest if is_part or (_NEXT_PART.match(line) and line[0] in "-*•1") else line)


def _boxed(text: str) -> str | None:
    """All the boxes of a paragraph are one answer. If paragraphs differ in theirs, it is empty."""
    answers = {}
    for paragraph in _PARAGRAPH_END.split(text):
        parts = re.split(r"(?<!\{)\\boxed\{", paragraph)[1:]
        if boxes := [unwrap(_braced(part)) for part in parts]:
            answer = ", ".join(dict.fromkeys(boxes)) if all(boxes) else ""
            answers[answer_key(answer)] = answer
    return None if not answers else "" if len(answers) > 1 else answers.popitem()[1]


def _braced(text: str) -> str:
    """The text up to the brace that closes one already open; empty if it was cut off."""
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", text):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return text[: brace.start()]
    return ""


def _choice(text: str, choices: Sequence[str]) -> str | None:
    key = answer_key(text)
    same = [choice for choice in choices if choice == unwrap(text)]
    if same := same or [choice for choice in choices if answer_key(choice) == key]:
        return same[0] if len(set(same)) == 1 else None
    # Longest first, so that "very good" is not also read as "good".
    ordered = sorted((choice for choice in choices if choice.strip()), key=len, reverse=True)
    pattern = "|".join(f"({_mention(choice.strip())})" for choice in ordered)
    named, listed = set(), set()
    for match in re.finditer(rf"(?<![\w-])(?<!\d[.,])(?:{pattern})(?![\w+#]|[-.,]\w)", text):
        before, is_letter = text[max(0, match.start() - 16) : match.start()], len(match[0]) == 1
        is_offered = not (is_letter and match[0].isalpha()) or _OFFERS_A_LETTER.search(before)
        if match.lastindex and is_offered and not _NEGATION.search(before):
            named.add(ordered[match.lastindex - 1])
            if is_letter and re.match(r"\**[).:]\** ", text[match.end() : match.end() + 6]):
                listed.add((ordered[match.lastindex - 1], match.start() <= 3))
    if len(listed) == 1 and "\n" not in text and (item := listed.pop())[1]:
        return item[0]  # In "B) Vitamins A and C", the rest is the choice's own text.
    return named.pop() if len(named) == 1 else None


def _mention(choice: str) -> str:
    if choice.lower() in ("a", "i"):  # Also words: "A cat", "I think".
        return rf"(?i:{choice})(?! (?!is\b|or\b|and\b|because\b)[a-z]|['’])"
    if choice.lower() == "no":  # "no doubt" chooses nothing.
        return r"(?i:no)(?! (?!or\b|and\b|because\b)[a-z])"
    return rf"(?<!\w['’])(?i:{re.escape(choice)})"
