"""The search algorithms. They know no prompts, and work on the functions that they are given."""
