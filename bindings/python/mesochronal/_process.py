"""Runs the bridge. src/bridge/main.ts describes the protocol."""

import contextlib
import functools
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from ._encoding import encode_value
from ._errors import InputError, Interrupted, MesochronalError, NodeError
from ._results import Result
from ._types import Progress, ProgressCallback
from ._version import MIN_NODE_VERSION

BRIDGE_PATH = Path(__file__).parent / "msl" / "dist" / "bridge.js"
PROGRESS_DELAY_SECONDS = 0.5
PROGRESS_WIDTH = 72
# After an interrupt, the bridge has this long to write the partial result.
STOP_TIMEOUT_SECONDS = 10

ResultType = TypeVar("ResultType", bound=Result)
logger = logging.getLogger("mesochronal")


@functools.cache
def locate_node(command: str, search_path: str) -> str:
    """Return the path of `command`, or raise NodeError unless it is a supported Node.js."""
    path = shutil.which(command, path=search_path)
    problem = f'"{command}" was not found'
    if path:
        version = subprocess.run([path, "--version"], capture_output=True, text=True, check=False).stdout.strip()
        match = re.match(r"v(\d+)\.", version)
        if match and int(match[1]) >= MIN_NODE_VERSION:
            return os.path.abspath(path)
        problem = f"{path} is {version if match else 'not a working Node.js'}"
    raise NodeError(
        f"mesochronal needs Node.js {MIN_NODE_VERSION} or later, but {problem}. "
        "Install it from https://nodejs.org, or set the environment variable MESOCHRONAL_NODE to its path."
    )


def find_node() -> str:
    # A Jupyter kernel may run in a conda environment whose programs are not on PATH.
    search_path = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    return locate_node(os.environ.get("MESOCHRONAL_NODE") or "node", search_path)


@contextlib.contextmanager
def report_progress(progress: bool | ProgressCallback | None) -> Iterator[ProgressCallback]:
    """Yield the callback for the option `progress`. Any progress line is erased on exit."""
    is_enabled = progress if progress is not None else "ipykernel" in sys.modules or sys.stderr.isatty()
    is_printed = False

    def print_progress(event: Progress) -> None:
        nonlocal is_printed
        if is_enabled and event.seconds >= PROGRESS_DELAY_SECONDS:
            is_printed = True
            line = f"{event.seconds:.0f} s: {event.text}"
            print(f"\r{line:{PROGRESS_WIDTH}.{PROGRESS_WIDTH}}", end="", file=sys.stderr, flush=True)

    try:
        yield progress if callable(progress) else print_progress
    finally:
        if is_printed:
            print(f"\r{'':{PROGRESS_WIDTH}}\r", end="", file=sys.stderr, flush=True)


def run_bridge(node: str, directory: Path, on_progress: ProgressCallback) -> bool:
    """Run the request in `directory`. Return True if it was interrupted."""
    with (
        open(directory / "stderr.txt", "wb") as stderr,
        subprocess.Popen(
            [node, BRIDGE_PATH, directory],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            # Only this process must receive Ctrl-C.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                on_progress(Progress(**json.loads(line)))
            process.wait()
            return False
        except KeyboardInterrupt:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(b"\n", STOP_TIMEOUT_SECONDS)
            return True
        finally:
            process.kill()


def read_result(directory: Path, result_type: type[ResultType]) -> ResultType:
    try:
        response = json.loads((directory / "response.json").read_bytes())
    except (FileNotFoundError, ValueError):
        details = (directory / "stderr.txt").read_text(encoding="utf-8", errors="replace")
        raise MesochronalError(f"Node.js exited without a result. {details}".strip()) from None
    for note in response["notes"]:
        logger.warning("%s", note)
    if error := response.get("error"):
        raise (InputError if error["isInputError"] else MesochronalError)(error["message"])
    return result_type(response)


def run_command(command: str, result_type: type[ResultType], values: dict[str, Any]) -> ResultType:
    node = find_node()
    progress = values.pop("progress")
    with tempfile.TemporaryDirectory(prefix="mesochronal-") as directory_name:
        directory = Path(directory_name)
        request = {"command": command, "values": encode_value(values, directory_name)}
        (directory / "request.json").write_text(json.dumps(request))
        with report_progress(progress) as on_progress:
            is_interrupted = run_bridge(node, directory, on_progress)
        if not is_interrupted:
            return read_result(directory, result_type)
        interrupt = Interrupted("Any partial result is in the attribute `result` of this exception.")
        with contextlib.suppress(MesochronalError):
            interrupt.result = read_result(directory, result_type)
        raise interrupt
