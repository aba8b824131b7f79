"""The types of the parameters in _commands.py."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ._results import Result


class Progress(NamedTuple):
    """A progress event. `fraction` is from 0 to 1, and `found` counts graphs; each is None if unknown."""

    stage: str
    fraction: float | None
    found: int | None
    seconds: float
    text: str


ProgressCallback: TypeAlias = Callable[[Progress], object]
FilePath: TypeAlias = str | os.PathLike[str]
Scalar: TypeAlias = str | float | datetime.date
Values: TypeAlias = Scalar | Iterable[Scalar]
Assignments: TypeAlias = Mapping[str, Scalar] | str | Iterable[str]
Edges: TypeAlias = str | Iterable[str | tuple[str, str]] | pd.DataFrame
# Arrays, networkx graphs, mappings and lists are all iterable.
Input: TypeAlias = FilePath | pd.DataFrame | Iterable[Any] | Result
