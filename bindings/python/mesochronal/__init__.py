"""Recover system-timescale causal graphs from undersampled time series.

Each function runs the `msl` command of the same name, which this package contains. It needs Node.js.
"""

from ._commands import (
    CountResult,
    EdgesResult,
    EffectsResult,
    FitResult,
    ForecastResult,
    GroupResult,
    LearnResult,
    SolveResult,
    ValidateResult,
    count,
    edges,
    effects,
    fit,
    forecast,
    group,
    learn,
    solve,
    validate,
)
from ._errors import InputError, Interrupted, MesochronalError, NodeError
from ._results import Figure, Result
from ._types import Progress
from ._version import __version__

__all__ = [
    "CountResult",
    "EdgesResult",
    "EffectsResult",
    "Figure",
    "FitResult",
    "ForecastResult",
    "GroupResult",
    "InputError",
    "Interrupted",
    "LearnResult",
    "MesochronalError",
    "NodeError",
    "Progress",
    "Result",
    "SolveResult",
    "ValidateResult",
    "__version__",
    "count",
    "edges",
    "effects",
    "fit",
    "forecast",
    "group",
    "learn",
    "solve",
    "validate",
]
