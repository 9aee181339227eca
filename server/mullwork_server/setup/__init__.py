"""The parts of `mullwork init`. Its steps, in order, are in `cli/init.py`."""
