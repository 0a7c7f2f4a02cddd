"""Taking turns, and printing figures."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")

_ROW = "{:<44} {:>22} {:>22} {:>7}  {}"


@dataclass(frozen=True)
class Pair(Generic[T]):
    """The same thing for firesteel and for stock Spark."""

    ours: T
    stock: T

    def map(self, function: Callable[[T], U]) -> "Pair[U]":
        return Pair(function(self.ours), function(self.stock))


def in_turns(sides: Pair[T], rounds: int, measure: Callable[[T, int], U]) -> Pair[list[U]]:
    """Measures both sides in each round. Who goes first alternates, so that drift cancels out."""
    results: Pair[list[U]] = Pair([], [])
    turns = [(sides.ours, results.ours), (sides.stock, results.stock)]
    for number in range(rounds):
        for side, found in turns[:: -1 if number % 2 else 1]:
            found.append(measure(side, number))
    return results


def heading() -> None:
    print(_ROW.format("median (quartiles)", "firesteel", "stock Spark", "gain", "target"))


def compare(name: str, samples: Pair[list[float]], unit: str, target: float) -> None:
    """Prints a row. The gain is above 1 when firesteel is better: a higher rate, or less time."""
    medians = samples.map(statistics.median)
    gain = medians.ours / medians.stock if unit == "/s" else medians.stock / medians.ours
    cells = samples.map(lambda values: _cell(values, unit))
    verdict = _verdict(f"{target:g}x or more", gain >= target)
    print(_ROW.format(name, cells.ours, cells.stock, f"{gain:.2f}x", verdict), flush=True)


def alone(
    name: str,
    samples: Sequence[float],
    unit: str,
    limit: float | None = None,
    judge: Callable[[Sequence[float]], float] = max,
) -> None:
    """Prints a row for a figure that stock Spark has no counterpart of."""
    verdict = _verdict(f"under {limit:g}{unit}", judge(samples) < limit) if limit else ""
    print(_ROW.format(name, _cell(samples, unit), "", "", verdict), flush=True)


def at_least(name: str, rate: float, unit: str, target: float) -> None:
    """Prints such a row for a figure of which more is better."""
    verdict = _verdict(f"{target:,g}{unit} or more", rate >= target)
    print(_ROW.format(name, _cell([rate], unit), "", "", verdict), flush=True)


def _cell(values: Sequence[float], unit: str) -> str:
    def number(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    median = number(statistics.median(values)) + unit
    if len(values) == 1:
        return median
    low, _, high = statistics.quantiles(values, method="inclusive")
    return f"{median} ({number(low)}-{number(high)})"


def _verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"
