"""The `vote` strategy on 40 recorded GPT-3.5 samples a question, in shuffled orders.

python benchmarks/votes.py --data FOLDER

The first shuffles are whole runs of the strategy. The rest, for speed, use its stop rule and its
reading of answers alone, and every whole run must agree with that shortcut.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from random import Random
from statistics import fmean, stdev

import anyio
from harness import data_parser, exit_code, print_table, read_rows

from mullwork.library import Engine
from mullwork.parsing import answer_key, final_answer
from mullwork.testing import FakeModel
from mullwork.vote import Vote, next_wave, safe_lead

Samples = Sequence[str | None]
Elected = tuple[str | None, int]
"""The winning answer's key, and how many samples were drawn."""

SHUFFLES = 200
SHUFFLES_RUN_WHOLE = 4
USUAL = Vote.Options()


def reply(sample: str | None) -> str:
    return "I cannot tell.\nSorry." if sample is None else f"Letter by letter.\nAnswer: {sample}"


@cache
def vote_of(sample: str | None) -> str | None:
    answer = final_answer(reply(sample))
    return None if answer is None else answer_key(answer)


def tally(samples: Samples) -> Counter[str]:
    return Counter(vote for vote in map(vote_of, samples) if vote is not None)


def majority(samples: Samples, most: int) -> Elected:
    votes = tally(samples[:most])
    return max(votes, key=votes.__getitem__, default=None), len(samples[:most])


def by_the_rule(samples: Samples, most: int, confidence: float = USUAL.confidence) -> Elected:
    drawn, needed, most = 0, safe_lead(confidence), min(most, len(samples))
    while wave := next_wave(tally(samples[:drawn]).values(), needed, most - drawn):
        drawn += wave
    return majority(samples, drawn)


async def by_a_run(engine: Engine, question: str, samples: Samples) -> Elected:
    replies = map(reply, samples)
    result = await engine.run("vote", question, model=FakeModel(lambda _: next(replies)))
    return (answer_key(result.answer) if result.data["tally"] else None), result.usage.calls


async def main() -> int:
    rows = read_rows(data_parser(__doc__).parse_args().data / "last-letters-gpt35.jsonl")
    every = max(len(row["samples"]) for row in rows)
    whole, usual = f"all {every}", f"`vote`, by default (at most {USUAL.max_samples})"
    rules: dict[str, Callable[[Samples], Elected]] = {
        "one sample": partial(majority, most=1),
        "five samples": partial(majority, most=5),
        whole: partial(majority, most=every),
        usual: partial(by_the_rule, most=USUAL.max_samples),
        f"`vote`, max_samples {every}": partial(by_the_rule, most=every),
        "`vote`, confidence 0.9": partial(by_the_rule, most=USUAL.max_samples, confidence=0.9),
        "`vote`, confidence 0.99": partial(by_the_rule, most=USUAL.max_samples, confidence=0.99),
    }
    right: dict[str, list[float]] = {name: [] for name in rules}
    drawn: dict[str, list[float]] = {name: [] for name in rules}
    answers = [answer_key(row["answer"]) for row in rows]
    async with Engine() as engine:
        for shuffle in range(SHUFFLES):
            random = Random(shuffle)
            orders = [random.sample(row["samples"], len(row["samples"])) for row in rows]
            for name, rule in rules.items():
                keys, counts = zip(*map(rule, orders), strict=True)
                right[name].append(100 * fmean(a == b for a, b in zip(keys, answers, strict=True)))
                drawn[name].append(fmean(counts))
            for order in orders if shuffle < SHUFFLES_RUN_WHOLE else ():
                if (run := await by_a_run(engine, "Which?", order)) != rules[usual](order):
                    raise SystemExit(f"A run gave {run}, the shortcut {rules[usual](order)}.")
    print(f"{len(rows)} questions, {SHUFFLES} shuffles.", end=" ")
    print(f"{SHUFFLES_RUN_WHOLE * len(rows):,} whole runs agreed with the shortcut.")
    print_table(
        ["stop rule", "right", "spread over shuffles (sd)", "samples"],
        [
            (name, f"{fmean(r):.2f}%", f"{stdev(r):.2f}", f"{fmean(drawn[name]):.2f}")
            for name, r in right.items()
        ],
    )
    return exit_code(
        {
            f"within 0.5 points of {whole}": fmean(right[usual]) >= fmean(right[whole]) - 0.5,
            "at most 4.5 samples": fmean(drawn[usual]) <= 4.5,
        }
    )


if __name__ == "__main__":
    sys.exit(anyio.run(main))
