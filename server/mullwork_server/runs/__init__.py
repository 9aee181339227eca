"""Runs that outlive the call, the process and the machine."""
