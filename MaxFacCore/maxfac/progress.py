"""Progress that a step reports without knowing its share of the whole job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

type Listener = Callable[[float, str], None]
"""Hears the share of the job that is done, from 0 to 1, and what is going on."""


@dataclass(frozen=True)
class Progress:
    listener: Listener | None = None
    text: str = ""
    start: float = 0.0
    end: float = 1.0

    def __call__(self, share: float) -> None:
        if self.listener:
            self.listener(self._overall(share), self.text)

    def part(self, start: float, end: float, text: str | None = None) -> Progress:
        """Announce a step that fills this part of the current one."""
        step = replace(self, start=self._overall(start), end=self._overall(end), text=text or self.text)
        step(0)
        return step

    def _overall(self, share: float) -> float:
        return self.start + share * (self.end - self.start)
