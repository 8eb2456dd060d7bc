"""A row of the table: samples for each tool, and the targets that pinch's must meet."""

from __future__ import annotations

import itertools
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

    def grows_from(self, tenth: Sequence[float], most: float, start_up: float = 0) -> Figure:
        growth = (self.median() - start_up) / (statistics.median(tenth) - start_up)
        self.targets.append(Target(f"at most {most}× a tenth of the work (is {growth:.1f}×)", growth <= most))
        return self


@dataclass
class Effort:
    """How long to measure. In each round a tool runs once, and again while it has runs and seconds left."""

    rounds: int
    runs_in_round: int
    seconds_in_round: float
    idle_seconds: float
    slowest_peers: bool
    tools: Sequence[str] = TOOLS

    def interleave(self, runs: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
        """Every tool has a share of every round, so that a noisy minute hits them all."""
        samples: dict[str, list[float]] = {tool: [] for tool in runs}
        for _ in range(self.rounds):
            spent = dict.fromkeys(runs, 0.0)
            for _, tool in itertools.product(range(self.runs_in_round), runs):
                if spent[tool] < self.seconds_in_round:
                    started = time.perf_counter()
                    samples[tool].append(runs[tool]())
                    spent[tool] += time.perf_counter() - started
        return samples


FULL = Effort(rounds=5, runs_in_round=12, seconds_in_round=3, idle_seconds=60, slowest_peers=True)
QUICK = Effort(rounds=1, runs_in_round=31, seconds_in_round=2.5, idle_seconds=10, slowest_peers=False)
