"""Intervals, tests and regressions on plain arrays. Nothing here knows of audits."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
