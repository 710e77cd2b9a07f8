# ruff: noqa: F821
from pathlib import Path

here = Path(__file__).parent

lit_config.load_config(config, str(here.parent.parent / "lit" / "lit.cfg.py"))
config.name = "Newel's regressions"
config.test_source_root = str(here)
