"""Random programs that guard the prover. `docs/fuzzing.md` is the manual."""
