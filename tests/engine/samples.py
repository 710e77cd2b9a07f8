"""The programs that the engine's tests share."""

from pathlib import Path

KIT = Path(__file__).with_name("kit.harn")
DEEP = Path(__file__).with_name("deep.mlir")

KIT_PRINTS = "before\n9223372036854776000\n"
KIT_TRAP = f"Division by zero\n  at {KIT}:2:45\n"

ENDLESS = """
fn main(harness: Harness) {
  harness.stdio.println("started")
  while true { %s }
}
"""
