"""A row of the table: samples for each tool, and the targets that pinch's must meet."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

PINCH, SALT, CFENGINE, PUPPET, FLOOR = TOOLS = ("pinch", "Salt", "CFEngine", "Puppet", "Floor")


@dataclass
class Target:
    text: str
    met: bool


@dataclass
class Figure:
    title: str
    unit: str
    samples: dict[str, list[float]]
    targets: list[Target] = field(default_factory=list)
    group: str = ""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Figure:
        return cls(**{**fields, "targets": [Target(**target) for target in fields["targets"]]})

    def median(self, tool: str = PINCH) -> float:
        return statistics.median(self.samples[tool])

    def spread(self, tool: str) -> float | None:
        """The median distance from the median, as a share of it."""
        middle = self.median(tool)
        if len(self.samples[tool]) < 2 or not middle:
            return None
        return statistics.median(abs(sample - middle) for sample in self.samples[tool]) / middle

    def ratio(self, tool: str) -> float | None:
        """How many times pinch's figure the tool's is."""
        return self.median(tool) / self.median() if self.median() else None

    def beats(self, tool: str, times: float) -> Figure:
        if tool in self.samples:
            text = f"ahead of {tool}" if times == 1 else f"{times}× {tool}"
            self.targets.append(Target(text, self.median() * times <= self.median(tool)))
        return self

    def at_most(self, limit: float, text: str = "") -> Figure:
        self.targets.append(Target(f"at most {text or f'{limit} {self.unit}'}", self.median() <= limit))
        return self

    def grows_from(self, smaller: Figure, most: float) -> Figure:
        growth = self.median() / smaller.median()
        self.targets.append(Target(f"at most {most}× a tenth of the work (is {growth:.1f}×)", growth <= most))
        return self


@dataclass
class Effort:
    """How long to measure. A tool drops out of a row once it has had its rounds and used its seconds."""

    least_rounds: int
    seconds: float
    idle_seconds: float
    slowest_peers: bool
    most_rounds: int = 31
    tools: Sequence[str] = TOOLS

    def interleave(self, runs: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
        """Take turns, so that a noisy moment hits every tool."""
        samples: dict[str, list[float]] = {tool: [] for tool in runs}
        spent = dict.fromkeys(runs, 0.0)
        for done in range(self.most_rounds):
            for tool, run in runs.items():
                if done < self.least_rounds or spent[tool] < self.seconds:
                    started = time.perf_counter()
                    samples[tool].append(run())
                    spent[tool] += time.perf_counter() - started
        return samples


FULL = Effort(least_rounds=5, seconds=10, idle_seconds=60, slowest_peers=True)
QUICK = Effort(least_rounds=1, seconds=2.5, idle_seconds=10, slowest_peers=False)
