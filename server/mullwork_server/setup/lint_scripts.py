"""Telling whether a package.json script only checks.

One that fixes what it finds would pass code that still has the fault. So a script counts only if
every step of it is a known checker with no option that rewrites files, or another such script.
"""

import re
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase

_CHECKER = re.compile(
    r"(eslint|oxlint|stylelint|standard|xo|tslint|tsc|tsgo|vue-tsc|svelte-check|prettier"
    r"|markdownlint(-cli2)?|biome (lint|check|ci)|(next|ng|expo) lint|(astro|flow) check"
    r"|svelte-kit sync|(next|react-router) typegen|nux[it] typecheck)( |$)"
)
_REWRITES_OR_WAITS = re.compile(r"--(fix|write|apply|watch|suppress|prune).*|-w")
_PREFIX = re.compile(r"((npx|bunx|cross-env|(pnpm|npm|yarn) exec|\w+=\S*) )*")
_RUNS_ONE = re.compile(r"(?:npm|pnpm|yarn|bun)(?: run)?(?: -s| --silent)? ([^\s-]\S*)(?: -- .*)?")
_RUNS_SEVERAL = ("run-s", "run-p", "npm-run-all")


def only_checks(name: str, scripts: Mapping[str, str], callers: tuple[str, ...] = ()) -> bool:
    if name not in scripts or name in callers:
        return False
    lines = (scripts[each] for each in (f"pre{name}", name, f"post{name}") if each in scripts)
    steps = (step for line in lines for step in line.split("&&"))
    return all(_step_only_checks(step, scripts, (*callers, name)) for step in steps)


def _step_only_checks(step: str, scripts: Mapping[str, str], callers: tuple[str, ...]) -> bool:
    try:
        words = shlex.split(step)
    except ValueError:
        return False
    # After `||`, `;` or a pipe, the exit status is no longer the checker's.
    if not words or re.search(r"[|;&`$\n]", step) or any(map(_REWRITES_OR_WAITS.fullmatch, words)):
        return False
    line = _PREFIX.sub("", " ".join(words), count=1)
    program, *rest = line.split(" ")
    if program in _RUNS_SEVERAL:
        patterns = [word for word in rest if not word.startswith("-")]
        called = [[name for name in scripts if fnmatchcase(name, each)] for each in patterns]
        return all(called) and all(only_checks(n, scripts, callers) for c in called for n in c)
    if one := _RUNS_ONE.fullmatch(line):
        return only_checks(one[1], scripts, callers)
    return bool(_CHECKER.match(line))
