"""`python`: the caller's asserts, run on the answer in a sandbox."""
