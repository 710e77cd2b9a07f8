PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
SOURCES := tools engine frontends lowering passes interpreter dialects runtime support

.PHONY: demo test test-all test-gpu fuzz roundtrip reference lint bench bench-gpu clean

demo: $(READY)
	$(BIN)/newel run examples/harn/score.harn --call score 12 3

test: lint
	$(BIN)/pytest -n auto -m "not system and not gpu"

# The tests that need valgrind, gdb, MLIR, Chromium, ptxas, QEMU, Node.js and Rust.
# One that lacks its program fails.
test-all: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[link,system]"
	$(BIN)/pytest -n auto -m system

# Only in the second run do small loops and `--device auto` reach the GPU.
test-gpu: $(READY)
	$(BIN)/pytest -m gpu
	NEWEL_DEBUG_PARALLEL=1 $(BIN)/pytest -m gpu

# Options go in FUZZ, as in `make fuzz FUZZ="--seed 10000 --effort tiers"`.
fuzz: $(READY)
	$(BIN)/python -m tests.fuzz --programs 10000 --inputs 50 --jobs 2 $(FUZZ)
	$(BIN)/python -m tests.fuzz --language ssp-heap --programs 1000 --inputs 50 --jobs 2 $(FUZZ)
	$(BIN)/python -m tests.fuzz --programs 20000 --inputs 50 --jobs 2 $(FUZZ) --effort everywhere
	$(BIN)/python -m tests.fuzz.nyash --programs 200
	$(BIN)/python -m tests.fuzz.parallel_loops 0 300
	$(BIN)/python -m tests.fuzz.gpu 0 300
	$(BIN)/python -m tests.fuzz.gpu_records 0 100
	$(BIN)/python -m tests.fuzz.loop_nests 0 300
	$(BIN)/python -m tests.fuzz.lane_loops 0 300
	$(BIN)/python -m tests.fuzz.carried_values 0 300
	$(BIN)/python -m tests.fuzz.cell_loops 0 100
	$(BIN)/python -m tests.fuzz.rounds 0 100
	$(BIN)/python -m tests.fuzz.linked 0 100
	$(BIN)/python -m tests.fuzz.bad_input harn ssp nyash hat hrs mlir --inputs 100000
	$(BIN)/python -m tests.fuzz.bad_input harn ssp nyash hat hrs mlir --inputs 2000 --whole

# Needs cargo. Options go in ROUNDTRIP, as in `make roundtrip ROUNDTRIP="--every 10"`.
roundtrip: $(READY)
	$(BIN)/python benchmarks/harsh/roundtrip.py $(ROUNDTRIP)

reference: $(READY)
	$(BIN)/python -m newel.tools.reference docs

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

bench: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[bench]"
	$(BIN)/python benchmarks/kernels.py
	$(BIN)/python benchmarks/latency.py
	$(BIN)/python benchmarks/latency.py growth --lines 400 --only-runs
	$(BIN)/python benchmarks/proving.py
	$(BIN)/python benchmarks/harsh/speed.py
	$(BIN)/python benchmarks/tiers.py
	$(BIN)/python benchmarks/selfhost.py
	$(BIN)/python benchmarks/threads.py
	$(BIN)/python benchmarks/circuits.py

# It needs an NVIDIA GPU.
bench-gpu: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[bench-gpu]"
	$(BIN)/python benchmarks/gpu.py

clean:
	rm -rf .venv build *.egg-info

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	$(BIN)/python -m compileall -q $(SOURCES)
	touch $@
