"""Refuses an ensemble that will not fit in memory, as early as that can be known."""

from __future__ import annotations

from dataclasses import replace

from .. import _core
from .._run.batch import EXTINCT
from .._run.plan import Plan, TooLargeError
from .._run.recorders import FIRST_STEPS
from ._design import Design
from ._table import Table

_LAST_RESORT = "run fewer replicas or steps"


class MemoryCheck:
    """Replicas may die out, so what they need shows only as they run."""

    def __init__(self, design: Design, *, stored: bool) -> None:
        """Checks what is needed in any case. Summaries are held in memory even with a store."""
        #: Summaries come first, since no store and no other level of recording would help them.
        self._plans = [replace(design.plan, record="summary")]
        if not stored and design.plan.record != "summary":
            self._plans.append(design.plan)
        self._job = f"an ensemble of {len(design.outline)} replicas"
        self._checked_batches = 0
        for plan in self._plans:
            self._require(self._least_needed(design, plan), plan)

    @staticmethod
    def _least_needed(design: Design, plan: Plan) -> int:
        outline = design.outline
        needed = longest = 0
        for point, functions in zip(outline.points, design.functions, strict=True):
            is_mortal = plan.is_mortal(point.config, functions.valid)
            needed += plan.memory(*point.size, min(1, plan.last) if is_mortal else plan.last)
            longest = max(longest, plan.memory(*point.size, min(FIRST_STEPS, plan.last)))
        return max(needed * len(outline.seeds), longest)

    def _require(self, needed: float, plan: Plan) -> None:
        if plan.record != "summary":
            plan.require_memory(needed, self._job, _LAST_RESORT)
            return
        try:
            _core.require_memory(needed, self._job)
        except MemoryError as error:
            advice = "Its summaries must fit in memory even when it is stored"
            raise MemoryError(f"{error}. {advice}, so {_LAST_RESORT}") from None

    def check(self, table: Table) -> None:
        """Checks that the latest point's other replicas fit, if they live as long as its first."""
        if len(table.batches) == self._checked_batches:
            return
        self._checked_batches = len(table.batches)
        seeds = len(table.outline.seeds)
        point = int(table.batches[-1].replica[-1]) // seeds
        taken = table.steps_taken[point * seeds : (point + 1) * seeds]
        begun = int((taken > 0).sum())
        mean_life = int(taken.sum()) // max(begun, 1)
        # A replica that is under way needs room to grow, too.
        under_way = begun / 4 if begun <= len(table.paused) else 0
        size, summaries = table.outline.points[point].size, self._plans[0]
        try:
            for plan in self._plans:
                self._require(plan.memory(*size, mean_life) * (seeds - begun + under_way), plan)
        except TooLargeError:
            # A store is no help if the replicas live on, and their summaries will not fit either.
            if not (table.status == EXTINCT).any():
                self._require(summaries.memory(*size, summaries.last) * seeds, summaries)
            raise
