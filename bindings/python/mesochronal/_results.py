from __future__ import annotations

import base64
import html
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    import networkx as nx

DTYPES = {"text": object, "number": "float64", "integer": "Int64", "boolean": "bool"}


@dataclass(frozen=True)
class Figure:
    """An SVG figure, which Jupyter displays."""

    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figure to `path`, which must end in .svg."""
        if Path(path).suffix.lower() != ".svg":
            raise ValueError(f"path must end in .svg; received {os.fspath(path)!r}.")
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Result:
    """The result of a command.

    data: the JSON that the command prints with --json.
    status: "complete", or the reason why the result is partial.
    nodes: the names of the variables.
    summary: the result as text.
    notes: how the input was read, and which assumptions are in doubt.
    figure: the figure, or None if none was drawn.
    """

    def __init__(self, response: dict[str, Any]) -> None:
        self.data: dict[str, Any] = json.loads(response["json"])
        self.status: str = self.data.get("status", "complete")
        self.nodes: list[str] = self.data.get("learned", self.data)["nodes"]
        self.summary: str = response["summary"]
        self.notes: list[str] = response["notes"]
        self.figure: Figure | None = Figure(response["figure"]) if "figure" in response else None
        self._model: str | None = response.get("model")
        self._table_names: list[str] = list(response["tables"])
        for name, columns in response["tables"].items():
            series = {column["name"]: pd.Series(column["values"], dtype=DTYPES[column["type"]]) for column in columns}
            setattr(self, name, pd.DataFrame(series).infer_objects())

    def _describe(self) -> str:
        tables = f"\n\nData frames: {', '.join(self._table_names)}" if self._table_names else ""
        return self.summary + tables

    def __repr__(self) -> str:
        return self._describe()

    def _repr_html_(self) -> str:
        text = f'<pre style="white-space: pre-wrap">{html.escape(self._describe())}</pre>'
        if self.figure is None:
            return text + "".join(getattr(self, name)._repr_html_() or "" for name in self._table_names[:1])
        # As an image, the figure's styles and ids cannot collide with those of the notebook.
        source = base64.b64encode(self.figure.svg.encode()).decode()
        return f'<img alt="The graph" style="max-width: 100%" src="data:image/svg+xml;base64,{source}">{text}'


class CountedResult(Result):
    @property
    def count(self) -> int:
        """The number of graphs. It is the size of the equivalence class only if `status` is "complete"."""
        return int(self.data["count"])


class GraphResult(Result):
    edges: pd.DataFrame

    def to_networkx(self, graph: int = 1) -> nx.DiGraph[str]:
        """Return the nodes and `edges`, whose other columns become edge attributes.

        `graph` selects one of the graphs that `solve` listed, from 1.
        """
        import networkx as nx

        edges = self.edges
        graph_count = self.data["count"] if "graph" in edges else 1
        if not 1 <= graph <= graph_count:
            raise IndexError(f"There is no graph {graph}: the result has {graph_count}, numbered from 1.")
        if "graph" in edges:
            edges = edges[edges["graph"] == graph].drop(columns="graph")
        digraph: nx.DiGraph[str] = nx.DiGraph()
        digraph.add_nodes_from(self.nodes)
        for row in edges.to_dict("records"):
            source, target = row.pop("source"), row.pop("target")
            digraph.add_edge(source, target, **{str(name): value for name, value in row.items() if pd.notna(value)})
        return digraph
