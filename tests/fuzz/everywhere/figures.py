"""What a run has covered, for each language."""

from .generator import LANGUAGES

_COLUMNS = (
    "programs",
    "failed",
    "runs",
    "finished",
    "trapped",
    "deopted",
    "parallel",
    "hot",
    "lines",
)


class Figures:
    def __init__(self, counts):
        self.counts = counts

    def row(self, name, count):
        each = count("seconds") / (count("programs") or 1)
        return f"{name:8}{''.join(f'{count(it):10}' for it in _COLUMNS)}{each:12.3f}"

    def __str__(self):
        rows = [self.row(it, lambda key, it=it: self.counts[it, key]) for it in LANGUAGES]
        head = f"{'':8}{''.join(f'{it:>10}' for it in _COLUMNS)}{'CPU s each':>12}"
        agreed = [
            f"{count:10} runs agree with the interpreter in {key[1]}"
            for key, count in self.counts.items()
            if key[0] == "agreed"
        ]
        return "\n".join([head, *rows, self.row("all", self.counts.__getitem__), *agreed])
