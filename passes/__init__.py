"""Rewrites that stay at one level, and their analyses."""
