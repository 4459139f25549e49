"""Errors whose parts a caller can read."""

from __future__ import annotations


class Advised(Exception):
    """An error with a `reason`, and `advice` in the terms of the Python interface."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(reason, advice)
        self.reason, self.advice = reason, advice

    def __str__(self) -> str:
        return f"{self.reason}. {self.advice}"
