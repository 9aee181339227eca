"""A model's size, as far as its name tells."""

import re

_SIZE = re.compile(
    r"""
    (?<![a-z\d.])
    (?: (?P<billions> \d{1,4} (?:[._]\d{1,2})? ) b
      | (?P<millions> \d{3} ) m    # with fewer digits it is a window, as in "-1m"
    )
    (?![a-z\d])
    """,
    re.VERBOSE | re.ASCII,
)


def billions_of_parameters(name: str) -> float | None:
    """The largest size named: a mixture of experts may name its active part too."""
    sizes = (
        float(billions.replace("_", ".")) if billions else int(millions) / 1000
        for billions, millions in _SIZE.findall(name.lower())
    )
    return max(sizes, default=None)
