"""What is particular to one simulated patient."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Findings:
    missing_upper: float = 0.0
    missing_lower: float = 0.0
    """The share of the teeth that are lost."""
    restored: float = 0.0
    """The share of the teeth with a metal filling, a crown or an implant."""
    braces: bool = False
    plates: bool = False
    opening_degrees: float = 0.0
    child: bool = False
    resected: bool = False
    fractured: bool = False
    contrast: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator) -> Findings:
        child, resected, fractured = rng.random(3) < (0.1, 0.08, 0.08)
        loss = 0.0 if child else rng.choice([0.0, 0.12, 0.5, 1.0], p=[0.35, 0.35, 0.17, 0.13])
        upper, lower = (loss if rng.random() < 0.8 or child else rng.choice([0.1, 1.0]) for _ in range(2))
        closed = rng.uniform(-5, 2) if max(upper, lower) == 1 else rng.uniform(-0.3, 0.6)
        return cls(
            missing_upper=upper,
            missing_lower=lower,
            restored=0.0 if child else rng.choice([0.0, 0.15, 0.4, 0.7], p=[0.2, 0.3, 0.3, 0.2]),
            braces=bool(loss < 0.2 and rng.random() < 0.35),
            plates=bool(rng.random() < (0.65 if resected or fractured else 0.1)),
            opening_degrees=rng.choice([closed, rng.uniform(0.5, 4), rng.uniform(4, 20)], p=[0.55, 0.32, 0.13]),
            child=bool(child),
            resected=bool(resected),
            fractured=bool(fractured),
            contrast=bool(rng.random() < 0.2),
        )
