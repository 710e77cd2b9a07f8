"""The prover: decides which checks can never fail. It changes nothing itself.

It is sound but incomplete. Intervals, known bits and relations come first, and z3 is asked only
about what they leave. Only a proof erases; "unknown" keeps the check.
"""
