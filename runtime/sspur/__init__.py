"""SSPUR's part of the run-time library."""
