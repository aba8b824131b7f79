"""Encodes arguments as the values of src/bridge/command-line.ts."""

import datetime
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from ._errors import InputError
from ._results import Result

MAX_EXACT_INTEGER = 2**53
ONE_SECOND = np.timedelta64(1, "s")


def encode_column(column: "pd.Series[Any]") -> tuple[dict[str, Any], npt.NDArray[Any]]:
    """Return the column's description and its values as floats."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    content_type = pd.api.types.infer_dtype(column, skipna=True)
    if content_type in ("datetime64", "datetime", "date"):
        # Objects may have different zones, which only UTC can combine.
        has_zones = content_type == "datetime" and column.dropna().iloc[0].tzinfo is not None
        times = pd.to_datetime(column, utc=has_zones, cache=False).dt
        local_times = times.tz_localize(None)
        # Local midnights are calendar dates, which UTC would shift into the previous day or month.
        is_instant = times.tz is not None and not local_times.equals(local_times.dt.normalize())
        elapsed = (times.tz_convert(None) if is_instant else local_times).to_numpy() - np.datetime64(0, "s")
        return {"kind": "instant" if is_instant else "time"}, elapsed / ONE_SECOND
    if content_type in ("timedelta64", "timedelta"):
        return {"kind": "duration"}, pd.TimedeltaIndex(column).to_numpy() / ONE_SECOND
    if content_type in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        # Longer integers may be identifiers, which a float would merge.
        if content_type != "integer" or not (np.abs(values) >= MAX_EXACT_INTEGER).any():
            return {"kind": "number"}, values
    codes, labels = pd.factorize(column)
    return {"kind": "text", "labels": [str(label) for label in labels]}, np.where(codes < 0, np.nan, codes)


def format_name(name: object) -> str | None:
    if isinstance(name, tuple):
        return "_".join(str(level) for level in name if level != "")
    return None if name is None else str(name)


def encode_frame(frame: pd.DataFrame, directory: str) -> dict[str, Any]:
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    columns = [(level.name, level.to_series(), True) for level in levels if not is_copied(level, frame)]
    columns += [(name, column, False) for name, column in frame.items()]
    descriptions = []
    with tempfile.NamedTemporaryFile(dir=directory, delete=False) as file:
        for name, column, is_index in columns:
            description, values = encode_column(column)
            descriptions.append({**description, "name": format_name(name), "isIndex": is_index})
            file.write(np.ascontiguousarray(values, dtype=float).data)
    return {"$frame": {"path": file.name, "columns": descriptions}}


def is_copied(level: "pd.Index[Any]", frame: pd.DataFrame) -> bool:
    """Return True if a column has the same name and data, as after `set_index(name, drop=False)`."""
    return level.name is not None and any(
        name == level.name and level.equals(pd.Index(column)) for name, column in frame.items()
    )


def encode_value(value: Any, directory: str) -> Any:
    """Return `value` as JSON data. The values of data frames are written to files in `directory`."""
    if isinstance(value, np.generic):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return str(value.__fspath__())
    if isinstance(value, datetime.date):
        return {"$time": value.isoformat()}
    if isinstance(value, Result):
        return {"$result": {"json": json.dumps(value.data), "model": value._model}}
    if isinstance(value, pd.DataFrame):
        return encode_frame(value, directory)
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "biuf":
        return encode_frame(pd.DataFrame(value, columns=pd.Index([None] * value.shape[1], dtype=object)), directory)
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(value, networkx.Graph):
        edges = [
            {"source": str(source), "target": str(target)} | {key: data[key] for key in ("type", "lag") if key in data}
            for source, target, data in value.edges(data=True)
        ]
        nodes = [{"id": str(node)} for node in value]
        return encode_value({"directed": value.is_directed(), "nodes": nodes, "edges": edges}, directory)
    if hasattr(value, "to_pandas"):
        return encode_value(value.to_pandas(), directory)
    if isinstance(value, Mapping):
        return {str(key): encode_value(item, directory) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [encode_value(item, directory) for item in value]
    raise InputError(f"A value of type {type(value).__name__} cannot be passed to the command.")
