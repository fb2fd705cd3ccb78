"""From values to positions, and the ticks of an axis."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """Maps ``low``..``high`` to the positions ``start``..``stop``."""

    low: float
    high: float
    start: float = 0
    stop: float = 100
    is_log: bool = False

    def __call__(self, value: float) -> float:
        at, low, high = (math.log(each) if self.is_log else each for each in (value, self.low, self.high))
        return round(self.start + (at - low) / (high - low or 1) * (self.stop - self.start), 1)

    def ticks(self, most: int = 6) -> list[float]:
        """Round values."""
        if self.is_log:
            powers = range(math.floor(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            ticks = [x for power in powers for x in (10.0**power, 3 * 10.0**power) if self.low <= x <= self.high]
            if len(ticks) > most:
                ticks = [10.0**power for power in powers if self.low <= 10.0**power]
            return ticks[:: math.ceil(len(ticks) / most) or 1]
        power = 10.0 ** math.floor(math.log10((self.high - self.low or 1) / most))
        choices = [
            [step * n for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
            for step in (power * factor for factor in (1, 2, 5, 10))
        ]
        finest = choices[0][:: len(choices[0]) - 1 or 1]  # its ends
        return next((ticks for ticks in choices if 2 <= len(ticks) <= most), finest)
