"""What the commands share: reading arguments, printing results and traces, and exit codes."""
