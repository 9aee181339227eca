"""A chat template's special tokens, which some servers leave in the reply."""

import re

from mullwork.core.parsing.quotes import hide_quoted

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


def without_control_tokens(text: str, prompt: str) -> str:
    """A token stays if it is quoted, is a word in a sentence, or is what the prompt is about.

    What follows the end of the turn is dropped: the model went on as the user.
    """
    if not _TOKEN.search(text):
        return text
    header = _OWN_HEADER.match(text)
    reply = text[header.end() :] if header and header[0].strip() not in prompt else text
    kept, position = [], 0
    asked_about = {*_TOKEN.findall(prompt), *(["</s>"] if "<s>" in reply else [])}
    for token in _TOKEN.finditer(hide_quoted(reply)):
        start, end = token.span()
        is_word = reply.endswith(" ", 0, start) and re.match(r" \w|[,.;:)]", reply[end : end + 2])
        if token[0] in asked_about or is_word:
            continue
        kept.append(reply[position:start])
        position = end
        if _ENDS_THE_TURN.search(token[0]) and any(map(str.strip, kept[-1:] + kept[:1])):
            position = len(reply)
            break
    return "".join([*kept, reply[position:]]).strip() if kept else reply
