"""All that a strategy can do to the world. Each effect takes a `Branch`, and is journaled on it."""
