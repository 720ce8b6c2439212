"""Rounds of measurements, printed as Markdown rows of medians with their spread."""

from collections import defaultdict
from statistics import median

US = "snowdepth"


def spread(samples) -> str:
    middle = median(samples)
    figure = f"{middle:,.0f}" if middle >= 100 else f"{middle:.3g}"
    return f"{figure} ±{(max(samples) - min(samples)) / 2 / middle:.0%}"


class Results:
    """For each piece of work, each contender's figure in each round."""

    def __init__(self):
        self._samples = defaultdict(lambda: defaultdict(list))

    def add(self, work: str, unit: str, contender: str, figure: float):
        self._samples[work, unit][contender].append(figure)

    def of(self, work: str, unit: str):
        return self._samples[work, unit]

    def print(self):
        print(
            "\n| Work | Unit | snowdepth | Peers, best first | Speed ratio |\n|---|---|---|---|---|"
        )
        for (work, unit), samples in self._samples.items():
            sign = 1 if unit.endswith("/s") else -1
            peers = sorted(samples.keys() - {US}, key=lambda peer: -sign * median(samples[peer]))
            listed = "; ".join(f"{peer} {spread(samples[peer])}" for peer in peers)
            ratio = peers and f"{(median(samples[US]) / median(samples[peers[0]])) ** sign:.2f}x"
            print(f"| {work} | {unit} | {spread(samples[US])} | {listed} | {ratio or ''} |")
        print(flush=True)
