"""What every strategy stands on: the context, budget, journal and verdict."""
