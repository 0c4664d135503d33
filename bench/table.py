"""Figures, and the Markdown table that compares them."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class Figure:
    label: str
    value: float
    unit: Literal["/s", " ms", " MiB", "x"]

    def __str__(self) -> str:
        return number(self.value) + self.unit


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def advantage(ours: Figure | None, reference: Figure | None) -> str:
    # A figure in "x" is already a ratio, of one server with itself.
    if not ours or not reference or ours.unit == "x":
        return ""
    ratio = ours.value / reference.value
    return number(ratio if ours.unit == "/s" else 1 / ratio) + "x"


def table(ours: dict[str, Figure], reference: dict[str, Figure]) -> str:
    rows = [["Measure", "kube-apiserver", "Ours", "Better by"]]
    for label in ours | reference:
        figures = str(reference.get(label, "")), str(ours.get(label, ""))
        rows.append([label, *figures, advantage(ours.get(label), reference.get(label))])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
