"""Compare strategies on a user's own cases.

A *trial* is one contender (a strategy or recipe with its options) on one case. `trials` plans them,
`comparison` runs them, `outcomes` scores each, and `report` sums them up.
"""
