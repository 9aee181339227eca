"""Source that runs inside the sandboxes. The host reads these files and never imports them.

Monty runs `harness` too, so that keeps to the part of Python that Monty has.
"""
