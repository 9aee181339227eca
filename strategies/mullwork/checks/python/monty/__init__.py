"""All that exists only for Python 3.11, whose sandbox is Monty and runs a part of Python."""
