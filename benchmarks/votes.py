"""The `vote` strategy on 40 recorded GPT-3.5 samples a question, in shuffled orders.

    python benchmarks/votes.py --data FOLDER

The first shuffles are full runs of the strategy. For speed, the rest use only its stop rule and
its answer parser, and every full run must agree with that shortcut.

last-letters-gpt35.jsonl has every second question. A row has `words`, `answer` and `samples`, their
final answers, with null where none was found.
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
from mullwork.vote import Vote
from mullwork.vote.strategy import next_wave, safe_lead

Samples = Sequence[str | None]
Winner = tuple[str | None, int]
"""The winning answer's key, and how many samples were drawn."""

SHUFFLES = 200
FULL_RUN_SHUFFLES = 4
DEFAULTS = Vote.Options()


def reply(sample: str | None) -> str:
    return "I cannot tell.\nSorry." if sample is None else f"Letter by letter.\nAnswer: {sample}"


@cache
def vote_of(sample: str | None) -> str | None:
    answer = final_answer(reply(sample))
    return None if answer is None else answer_key(answer)


def tally(samples: Samples) -> Counter[str]:
    return Counter(vote for vote in map(vote_of, samples) if vote is not None)


def majority(samples: Samples, limit: int) -> Winner:
    votes = tally(samples[:limit])
    return max(votes, key=votes.__getitem__, default=None), len(samples[:limit])


def by_stop_rule(samples: Samples, limit: int, confidence: float = DEFAULTS.confidence) -> Winner:
    drawn, needed, limit = 0, safe_lead(confidence), min(limit, len(samples))
    while wave := next_wave(tally(samples[:drawn]).values(), needed, limit - drawn):
        drawn += wave
    return majority(samples, drawn)


async def by_full_run(engine: Engine, question: str, samples: Samples) -> Winner:
    replies = map(reply, samples)
    result = await engine.run("vote", question, model=FakeModel(lambda _: next(replies)))
    return (answer_key(result.answer) if result.data["tally"] else None), result.usage.calls


async def main() -> int:
    rows = read_rows(data_parser(__doc__).parse_args().data / "last-letters-gpt35.jsonl")
    every = max(len(row["samples"]) for row in rows)
    whole, default = f"all {every}", f"`vote`, by default (at most {DEFAULTS.max_samples})"
    rules: dict[str, Callable[[Samples], Winner]] = {
        "one sample": partial(majority, limit=1),
        "five samples": partial(majority, limit=5),
        whole: partial(majority, limit=every),
        default: partial(by_stop_rule, limit=DEFAULTS.max_samples),
        f"`vote`, max_samples {every}": partial(by_stop_rule, limit=every),
    }
    for confidence in (0.9, 0.99):
        rules[f"`vote`, confidence {confidence}"] = partial(rules[default], confidence=confidence)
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
            for order in orders if shuffle < FULL_RUN_SHUFFLES else ():
                if (run := await by_full_run(engine, "Which?", order)) != rules[default](order):
                    raise SystemExit(f"A run gave {run}, the shortcut {rules[default](order)}.")
    print(f"{len(rows)} questions, {SHUFFLES} shuffles.", end=" ")
    print(f"{FULL_RUN_SHUFFLES * len(rows):,} full runs agreed with the shortcut.")
    print_table(
        ["stop rule", "right", "spread over shuffles (sd)", "samples"],
        [
            (name, f"{fmean(r):.2f}%", f"{stdev(r):.2f}", f"{fmean(drawn[name]):.2f}")
            for name, r in right.items()
        ],
    )
    return exit_code(
        {
            f"within 0.5 points of {whole}": fmean(right[default]) >= fmean(right[whole]) - 0.5,
            "at most 4.5 samples": fmean(drawn[default]) <= 4.5,
        }
    )


if __name__ == "__main__":
    sys.exit(anyio.run(main))
