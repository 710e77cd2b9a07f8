"""The ranges of every function, with what each gives known to its callers."""

from .calls import CallGraph
from .effects import Intervals
from .intervals import within
from .ranges import Ranges


class Summaries:
    """A result's interval is taken after the function's checks, so it holds its contract too."""

    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._ranges: dict[str, Ranges] = {}
        self.returns: dict[str, Intervals] = {}

    def ranges(self, name: str) -> Ranges:
        """Of a function that has a body."""
        if name not in self._ranges:
            graph = self._graph
            needed = graph.reachable([name]) - self._ranges.keys()
            for group in graph.components if len(needed) > 1 else [[name]]:
                if group[0] in needed and not graph.functions[group[0]].is_declaration:
                    self._analyse(group)
        return self._ranges[name]

    def _analyse(self, group: list[str]) -> None:
        self._adopt(self._run(group, self.returns))
        if not self._graph.is_recursive(group[0]):
            return
        # Guess that no result is negative. If that holds of the inner calls, is it kept by each
        # outer one? Then it holds of every call that returns, by induction on their depth.
        natural = {
            name: [
                it and (max(it[0], 0), it[1]) if it and it[1] > 0 else it
                for it in self.returns[name]
            ]
            for name in group
            if name in self.returns
        }
        trial = self._run(group, {**self.returns, **natural})
        if all(_within(trial[name].returned(), guess) for name, guess in natural.items()):
            self._adopt(trial)
        else:
            self._adopt(self._run(group, self.returns))

    def _run(self, group: list[str], returns: dict[str, Intervals]) -> dict[str, Ranges]:
        return {name: Ranges(self._graph.functions[name].body, returns) for name in group}

    def _adopt(self, found: dict[str, Ranges]) -> None:
        self._ranges.update(found)
        self.returns.update(
            {name: it for name, ranges in found.items() if (it := ranges.returned())}
        )


def _within(results: Intervals | None, bounds: Intervals) -> bool:
    pairs = zip(results or (), bounds, strict=False)
    return all(not bound or (result and within(result, bound)) for result, bound in pairs)
