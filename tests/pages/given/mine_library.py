"""The run-time module that docs/runtime.md shows."""


def digit_count(value: int) -> int:
    count = 1
    while value >= 10:
        value //= 10
        count += 1
    return count
