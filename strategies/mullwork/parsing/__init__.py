"""Reading what models write. Each reader takes linear time, and gives None rather than a guess."""

from mullwork.parsing.answers import final_answer
from mullwork.parsing.equality import answer_key, group_answers, same_answer
from mullwork.parsing.json_values import find_json
from mullwork.parsing.judgments import read_score, read_verdict
from mullwork.parsing.markdown import code_blocks, unfence

__all__ = [
    "answer_key",
    "code_blocks",
    "final_answer",
    "find_json",
    "group_answers",
    "read_score",
    "read_verdict",
    "same_answer",
    "unfence",
]
