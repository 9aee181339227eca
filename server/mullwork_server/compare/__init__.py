"""Compare strategies on a user's own cases."""
