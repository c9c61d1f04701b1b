"""One table's figures, laid out for comparing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairreport.analysis.measures import Measure
from fairreport.results.reasons import Reason
from fairreport.results.tables import Question
from fairreport.stats import Array


@dataclass(frozen=True)
class Panel:
    """The rows of a table (its groups, then its pooled rows) on each question. `measure` has them question by question.

    ordinary: a mask of the rows that any audit compares: the large enough groups, and the smaller ones together.
    published: questions × rows, a mask of the figures that may be stored. Others are judged, and keep only a verdict.
    reason: why a row has no figure to store on a question.
    """

    questions: tuple[Question, ...]
    names: tuple[str, ...]
    measure: Measure
    headcounts: Array
    ordinary: Array
    published: Array
    reason: Callable[[Question, int], Reason]

    @cached_property
    def comparable(self) -> Array:
        """questions × rows."""
        return self.measure.comparable.reshape(len(self.questions), len(self.names))

    @cached_property
    def stored(self) -> list[list[bool]]:
        """questions × rows: the figures that are defined and may be stored."""
        return (self.comparable & self.published).tolist()

    def places(self, questions: Array | int, rows: Array | int) -> Array:
        """Where in `measure` these rows' figures are. A question is given by its place in `questions`."""
        return np.asarray(questions * len(self.names) + rows % len(self.names))
