import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def project_directory():
    return Path(__file__).parents[3]


@pytest.fixture
def run_msl(project_directory, tmp_path):
    """Return a function that runs the project's own build of the command on a frame saved as CSV."""

    def run_on_csv(frame, *arguments):
        frame.to_csv(tmp_path / "series.csv")
        command = ["node", project_directory / "dist/msl.js", *arguments, tmp_path / "series.csv", "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    return run_on_csv


@pytest.fixture
def frame():
    """200 rows of an autoregression in which `a` drives `b`."""
    values = np.random.default_rng(1).normal(size=(200, 2))
    for row in range(1, len(values)):
        values[row] += values[row - 1] @ [[0.5, 0.6], [0, 0.5]]
    return pd.DataFrame(values, columns=pd.Index(["a", "b"]))
