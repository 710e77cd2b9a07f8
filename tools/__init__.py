"""The `newel` and `newel-opt` commands."""
