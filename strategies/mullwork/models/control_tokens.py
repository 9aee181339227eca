"""A chat template's special tokens, which some servers leave in the reply."""

import re

from mullwork.core.text import UNSPACED
from mullwork.parsing.markdown import hide_quoted

_TOKEN = re.compile(
    r"<[|｜][\w▁/]{2,40}[|｜]>|<\|turn>|<turn\|>|<(?:start|end)_of_turn>|<(?:seed:)?[be]os>"
    r"|</s>(?=\s*+\Z)"
)
_OWN_HEADER = re.compile(
    r"\s*+(?:<[|｜]?[\w▁]++[|｜]?>)++(?:assistant|model)(?:<\|\w++\|>\s*+|\n)", re.IGNORECASE
)
_ENDS_THE_TURN = re.compile(
    r"turn|im_(end|start)|eo[st]|end.?of.?(text|sentence)|\|(end|user|call|start_header_id)[|｜]",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(r"(?:[(\[,]|[|:=] ?|(?:^|\s)(?:\*++|[-•] )|\bis )\Z|\{\{")
_NEXT_TURN = re.compile(r"\s*+(?:\Z|<[|｜])|(?:user|assistant|system|model)\b(?:\n|<|\Z)")


def without_control_tokens(text: str, prompt: str) -> str:
    """A token stays if it is quoted, or if the prompt or the reply speaks of tokens.

    What follows the end of the turn is dropped: the model went on as the user.
    """
    if not _TOKEN.search(text):
        return text
    header = _OWN_HEADER.match(text)
    reply = text[header.end() :] if header and header[0].strip() not in prompt else text
    asked_about = {*_TOKEN.findall(prompt), *(["</s>"] if "<s>" in reply else [])}
    tokens = [each for each in _TOKEN.finditer(hide_quoted(reply)) if each[0] not in asked_about]
    if tokens and _is_mentioned(tokens[0], reply):
        last = tokens[-1]
        follows_sentence = reply.endswith((".", "!", "?", "。"), 0, last.start())
        tokens = [last] if follows_sentence and not reply[last.end() :].strip() else []
    kept, position = [], 0
    for token in tokens:
        kept.append(reply[position : token.start()])
        position = token.end()
        if _ENDS_THE_TURN.search(token[0]) and any(map(str.strip, kept[-1:] + kept[:1])):
            position = len(reply)
            break
    return "".join([*kept, reply[position:]]).strip() if kept else reply


def _is_mentioned(token: re.Match[str], reply: str) -> bool:
    """Whether it stands as a word, a value, an item or a part of a template would."""
    before = reply[max(0, token.start() - 80) : token.start()].rpartition("\n")[2]
    after = reply[token.end() : token.end() + 40]
    if not _ENDS_THE_TURN.search(token[0]) and re.match(r"[^\s.,;:)*]", after):
        return False  # It marks what follows it, as <|begin_of_box|> does.
    if _INTRODUCES.search(before):
        return True
    in_words = re.search(rf"(?:[^\W\d] |[{UNSPACED}])\Z", before)
    return bool(in_words) and not _NEXT_TURN.match(after)
