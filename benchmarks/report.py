"""Benchmark results, formatted as text tables or JSON."""

from dataclasses import dataclass, field
from typing import Any

from benchmarks.timing import Timing

GOALS = {
    "latency_vs_floor": ("≤", 2),
    "throughput_vs_plain": ("≥", 6),
    "size_growth": ("≤", 1.5),
    "length_growth": ("≤", 2),
    "calls_per_attack": ("≤", 1),
    "calls_per_prompted_attack": ("≤", 2),
    "ai_wins_vs_simple": ("≥", 85),
    "ai_wins_vs_greedy": ("≥", 60),
    "ai_wins_vs_simple_on_maps": ("≥", 85),
    "ai_wins_vs_greedy_on_maps": ("≥", 60),
    "ai_turn_vs_floor": ("≤", 1000),
    "forecast_error": ("≤", 5),
    "map_attack_vs_floor": ("≤", 4),
    "map_render_vs_encode": ("≤", 1.5),
    "slowest_vs_floor": ("≤", 20),
    "isolation_p99_vs_floor": ("≤", 50),
    "rss_mb": ("≤", 200),
    "idle_rss_mb": ("≤", 100),
}


@dataclass
class BenchmarkResults:
    """Benchmark results.

    `cases` maps each command, autocomplete and component to its latency by input size and its ratio to the floor.
    """

    metrics: dict[str, float] = field(default_factory=dict)
    timings: dict[str, Timing] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)

    def merge_results(self, other: BenchmarkResults) -> None:
        self.metrics |= other.metrics
        self.timings |= other.timings
        self.details |= {
            name: round(value, 3) if isinstance(value, float) else value for name, value in other.details.items()
        }
        self.cases |= other.cases

    def to_json(self) -> dict[str, Any]:
        timings = {name: timing.build_summary() for name, timing in self.timings.items()}
        figures = {key: round(self.metrics[key], 3) for key in GOALS if key in self.metrics}
        return {**figures, "details": {**self.details, "timings": timings, "cases": self.cases}}

    def format_text(self) -> str:
        sections = (
            self._format_cases(),
            self._format_timings(),
            [f"{name}: {value}" for name, value in self.details.items()],
            self._format_goals(),
        )
        return "\n\n".join("\n".join(lines) for lines in sections if len(lines) > 1)

    def _format_cases(self) -> list[str]:
        return [
            f"{'case':<48}{'small ms':>10}{'large ms':>10}{'× floor':>10}",
            *(
                f"{name:<48}{case.get('small_ms', ''):>10}{case.get('large_ms', ''):>10}{case['vs_floor']:>10}"
                + ("  (aside)" if case["aside"] else "")
                for name, case in self.cases.items()
            ),
        ]

    def _format_timings(self) -> list[str]:
        return [
            f"{'':<28}{'count':>10}{'median ms':>12}{'p99 ms':>12}{'CPU ms':>12}{'a second':>12}",
            *(
                f"{name:<28}{len(timing.latencies):>10}{timing.median_ms:>12.3f}{timing.p99_ms:>12.3f}{timing.cpu_ms:>12.3f}"
                f"{timing.per_second:>12.0f}"
                for name, timing in self.timings.items()
            ),
        ]

    def _format_goals(self) -> list[str]:
        lines = [f"{'':<28}{'goal':>10}{'measured':>12}"]
        for key, (comparison, goal) in GOALS.items():
            if (value := self.metrics.get(key)) is not None:
                is_met = value <= goal if comparison == "≤" else value >= goal
                lines.append(f"{key:<28}{f'{comparison} {goal}':>10}{value:>12.2f}  {'met' if is_met else 'MISSED'}")
        return lines
