"""Reading the final answer of a worked reply."""

import re
from collections.abc import Sequence

from mullwork.core.text import UNSPACED
from mullwork.parsing.equality import answer_key, is_number, json_document, same_answer, unwrap
from mullwork.parsing.markdown import code_blocks, unfence

MAX_BARE_CHARS = 80
"""A one-line reply up to this long is its own answer."""

_ANSWER = (
    r"answer|antwort|antwoord|réponse|respuesta|resposta|risposta|răspuns|svar|vastaus|odpowiedź"
    r"|odpověď|válasz|cevap|jawaban|đáp án|ответ|відповідь|απάντηση|答案|答え?|回答|解答|정답|답"
    r"|उत्तर|คำตอบ|الإجابة|الجواب|תשובה"
)
# The line that the prompt asks for, and the forms in which models are trained to give it.
_LABEL = re.compile(
    r"(?:^[^\w\n]{0,8}+_{0,2}+(?:(?:so|thus|therefore),? )?|(?<=[.!?] )|(?<=。)"
    r"|(?-i:(?:(?<=[^\w\s])|(?<=[^a-z] )|\b[a-z]++ )(?=[AF])))[*_]{0,3}+(?:the |my )?"
    r"(?P<final>final |corrected |revised |最终|最終)?(?:correct )?"
    rf"(?:{_ANSWER})(?: finale?)?[*_ ]{{0,4}}+[:：=]"
    r"|^[^\w\n]{0,8}+final answer[* ]{0,4}$|^#### (?=\W?\d[\d,.]*+ *+$)|<answer>",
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
_SENTENCE_END = re.compile(
    r"""(?:(?<=[^\W\d]{4})|(?<=[\d"'*)$])|(?<=^\w))[.!] +"""
    r"(?=[A-Z]\S*+(?: \S++)*? [a-z']++ [a-z])|。"
)
"""A full stop also follows "Capt" and the number of a move, so a sentence must come next."""
_STATEMENT = re.compile(rf"\W{{0,3}}[^\W\d][^=]*?(?: [a-z]{{2}}|[{UNSPACED}]{{4}})")
"""Unlike a number, a word or a name, what follows this may qualify it, and so is kept."""
_REMARK = re.compile(r"\b[a-z]++ [a-z]|[.!:。！]\s*+\Z|\w: |\A\W*+\Z")
_LABEL_IN_LATEX = re.compile(r"\\text\w{0,2}\{([^{}]{0,20}?answer[^{}]{0,40}+)\}", re.IGNORECASE)
_BOX = "\\boxed{"
_CLOSERS = (("**", "**"), ("\\[", "\\]"), ("$$", "$$"), (_BOX, "}"), ('"', '"'), ("`", "`"))
_CONCLUDES = re.compile(r"\b(?:so|thus|therefore|hence|final answer)\b", re.IGNORECASE)
_PART = re.compile(r"^\W{0,4}(?:part \w|[a-f]\))", re.IGNORECASE | re.MULTILINE)
_PARAGRAPH_END = re.compile(r"\n[ \t]*+\n\s*+")
_GOES_ON = re.compile(r"(?:[:,;=(\[{]|\band|\$\$)\Z")
_NEXT_PART = re.compile(r"\s*+(?:[-*•] |\(?\w{1,2}[.)] |\w{1,3} ?= ?\S)")
_NEGATION = re.compile(
    r"(?:\bnot|n['’]t|\bnever|\bneither|\bnor)(?: (?!but)\w++){0,2}[ *_'(“\"]{1,4}\Z", re.I
)
# A lone letter is also a unit, a vitamin or an initial, so it must be offered as a choice.
_OFFERS_A_LETTER = re.compile(
    r"(?:\A|[.,:：/\n]|\b(?:option|choice|letter|pick|choose|select|with|is|be|so|or|and|say))"
    r"""[ *_"'`(\[]*\Z|\(\Z""",
    re.IGNORECASE,
)
_LISTED = re.compile(r"[*(]{0,3}+(\w)\**[).:]\** (?!(?:is|was|or|and)\b)")
_MARKED = re.compile(r"(?<!\w)\w\**(?:\)|[.:]\** )")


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
    text = _LABEL_IN_LATEX.sub(r"\1", text)
    if not (first := _LABEL.search(text) or _PHRASE.search(text)):
        return _boxed(text)
    if question := _NEW_QUESTION.search(text, first.end()):  # The model set itself another task.
        text = text[: question.start()]
    labels, phrases = list(_LABEL.finditer(text)), list(_PHRASE.finditer(text))
    *earlier, last = labels or phrases
    answer = _after(text, last)
    if labels and phrases and phrases[-1].start() >= last.end():
        restated = _after(text, phrases[-1])
        # As in "Answer: The answer is 4", a label may only open the work, or head it.
        opens_work = "\n" not in text[last.end() : phrases[-1].start()].strip("\n*_ ")
        if (opens_work or last[0].endswith(("r", "*", " "))) and not is_number(answer):
            return restated
        if is_number(restated) and not same_answer(restated, answer):
            return ""
    if earlier and not last.groupdict().get("final"):
        # It may answer a question of its own.
        asks = re.search(r"\?\W*\n", text[earlier[-1].end() : last.start()][-2000:])
        return "" if asks and not same_answer(_after(text, earlier[-1]), answer) else answer
    return answer


def _after(text: str, label: re.Match[str]) -> str:
    rest = re.sub(r"\A[*_]++(?=\s)", "", text[label.end() :]).partition("</answer>")[0]
    line = rest.partition("\n")[0].strip()
    sentence, *more = _SENTENCE_END.split(line[:500], maxsplit=1)
    if line.endswith((":", "：")) and not more:  # "The answer is as follows:"
        sentence, line, rest = "", "", rest.partition("\n")[2]
    rest = rest.strip()
    if rest.startswith("```") and (blocks := code_blocks(rest)):
        return blocks[0].text.strip()
    if json_document(rest) is not None:
        return rest
    if (boxed := _boxed(rest)) is not None and (_BOX in line or not is_number(sentence)):
        return boxed
    is_statement = bool(_STATEMENT.match(sentence))
    paragraph = sentence if more and not is_statement else _PARAGRAPH_END.split(rest, maxsplit=1)[0]
    first, _, following = paragraph.partition("\n")
    goes_on = is_statement or not line or _GOES_ON.search(line) or _NEXT_PART.match(following)
    if following and (goes_on or not _REMARK.search(following[:500])):
        return unwrap(paragraph)
    line = _without_closers(first, text[max(0, label.start() - 12) : label.end()])
    # A heading, or the first of several items, is what different answers may have in common.
    is_part = _GOES_ON.search(line) and unwrap(line) == line
    return unwrap(rest if is_part or (_NEXT_PART.match(line) and line[0] in "-*•1") else line)


def _without_closers(line: str, label: str) -> str:
    """Without the end of the bold, the quote or the formula that began before the label."""
    for opener, closer in _CLOSERS:
        line = line.strip().removesuffix(".")
        if opener in label and opener not in line.removesuffix(closer):
            line = line.removesuffix(closer)
    return line.strip()


def _boxed(text: str) -> str | None:
    """All the boxes of a paragraph are one answer. Of several, only a conclusion counts."""
    answers, concludes = [], False
    for paragraph in _PARAGRAPH_END.split(text):
        lead, *parts = re.split(r"(?<!\{)\\boxed\{", paragraph)
        if boxes := [unwrap(_braced(part)) for part in parts]:
            answers.append(", ".join(dict.fromkeys(boxes)) if all(boxes) else "")
            concludes = bool(_CONCLUDES.search(lead))
    if not answers:
        return None
    is_one = len({*map(answer_key, answers)}) == 1 or (concludes and not _PART.search(text))
    return answers[-1] if is_one else ""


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
    named = set()
    for match in re.finditer(rf"(?<![\w-])(?<!\d[.,])(?:{pattern})(?![\w+#]|[-.,]\w)", text):
        before, is_letter = text[max(0, match.start() - 30) : match.start()], len(match[0]) == 1
        is_offered = not (is_letter and match[0].isalpha()) or _OFFERS_A_LETTER.search(before)
        if match.lastindex and is_offered and not _NEGATION.search(before):
            named.add(ordered[match.lastindex - 1])
    item = _LISTED.match(text)
    if item and item[1] in named and "\n" not in text and len(_MARKED.findall(text)) == 1:
        return item[1]  # In "B) Vitamins A and C", the rest is the choice's own text.
    return named.pop() if len(named) == 1 else None


def _mention(choice: str) -> str:
    if choice.lower() in ("a", "i"):  # Also words: "A cat", "I think".
        return rf"(?i:{choice})(?! (?!is\b|or\b|and\b|because\b)[a-z]|['’])"
    if choice.lower() == "no":  # "no doubt" chooses nothing.
        return r"(?i:no)(?! (?!or\b|and\b|because\b)[a-z])"
    return rf"(?<!\w['’])(?i:{re.escape(choice)})"
