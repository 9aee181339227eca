"""Reading what models write. Each reader takes linear time, and gives None rather than a guess."""

from mullwork.core.parsing.answers import answer_key, final_answer
from mullwork.core.parsing.fences import CodeBlock, code_blocks, unfence
from mullwork.core.parsing.json_values import FoundJson, find_json
from mullwork.core.parsing.judgments import read_score, read_verdict

__all__ = [
    "CodeBlock",
    "FoundJson",
    "answer_key",
    "code_blocks",
    "final_answer",
    "find_json",
    "read_score",
    "read_verdict",
    "unfence",
]
