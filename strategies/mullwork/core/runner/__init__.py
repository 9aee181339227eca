"""From a job to its result: validation, the strategy and its hooks, and then the holdout."""
