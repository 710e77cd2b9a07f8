"""The meaning of the core: the `interp` tier, constant folding, and the oracle of the tests."""
