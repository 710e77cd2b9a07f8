"""How far a program may go. docs/limits.md lists these."""

MAX_BRACKETS = 200
"""Of `[`, `{` and `<` in one another. A sum is written with `(`, which may go to `MAX_NESTING`."""

MAX_NESTING = 3000
"""Of expressions and blocks. Each option of an `if` or a `match` lies within the one before."""

TOO_DEEP = f"expressions and options nest more than {MAX_NESTING} deep here"

MAX_DEPTH = 64
"""Of expansions and copies that need one another, and of a type's arguments."""

MAX_COPIED = 5000
"""The expressions that are resolved anew, in all the copies that one call from plain code needs."""

MAX_COPIES = 2000
"""Of one generic type."""

MAX_TYPE_PARTS = 1000
"""The names in the type arguments of one copy."""

MAX_MEMBERS = 4000
"""Of one value, with those of its members."""
