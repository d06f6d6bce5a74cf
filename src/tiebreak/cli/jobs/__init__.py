"""Each job's commands, and its options for `continue` and `plan`."""
