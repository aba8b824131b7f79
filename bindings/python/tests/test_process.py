import signal
import tempfile

import networkx as nx
import pandas as pd
import pytest

import mesochronal

MEASURED = "A -> A; B -> B"
# Every graph on 8 nodes matches, so the search does not end.
UNCONSTRAINED = "\n".join(f"{source} -> {target} ?" for source in "ABCDEFGH" for target in "ABCDEFGH")


def test_graphs_go_in_and_come_out():
    measured = nx.DiGraph([("A", "A"), ("B", "B")])
    measured.add_node("C")
    result = mesochronal.solve(measured, forbid=["* -> C", "C -> *"])
    assert (result.status, result.count, result.figure) == ("complete", 2, None)
    assert list(result.to_networkx(2).nodes) == ["A", "B", "C"]
    assert list(result.to_networkx(2).edges) == [("A", "B"), ("B", "A")]
    with pytest.raises(IndexError):
        result.to_networkx(3)
    assert mesochronal.edges([("A", "A"), ("B", "B")]).edges["share"].tolist() == [0.5] * 4


def test_a_list_of_graphs_is_not_merged():
    assert mesochronal.count([MEASURED, MEASURED], rate=[2, 3], narrow=False).count == 1


def test_a_truncated_list_is_reported(caplog):
    assert mesochronal.solve(MEASURED, limit=1).status == "limit"
    assert "partial" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"knowledge": {"forbid": ["A -> Z"]}}, 'Unknown node "Z"'),
        ({"solver": "z3"}, "Allowed choices"),
        ({"nearest": "no"}, "nearest must be true or false"),
    ],
)
def test_invalid_options_raise_value_errors(options, message):
    with pytest.raises(ValueError, match=message):
        mesochronal.count(MEASURED, **options)


def test_duplicate_column_names_are_rejected():
    with pytest.raises(mesochronal.InputError, match='several columns or index levels named "a"'):
        mesochronal.learn(pd.DataFrame([[1, 2]], columns=pd.Index(["a", "a"])))


def test_an_interrupt_carries_the_partial_result_and_leaves_no_files(tmp_path, monkeypatch):
    def interrupt_run(event):
        if event.found:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(KeyboardInterrupt) as raised:
        mesochronal.solve(UNCONSTRAINED, ignore_bidirected=True, limit=0, timeout=60, progress=interrupt_run)
    assert raised.value.result.status == "interrupted"
    assert raised.value.result.count > 0
    assert list(tmp_path.iterdir()) == []


def test_a_missing_or_old_node_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("MESOCHRONAL_NODE", str(tmp_path / "node"))
    with pytest.raises(mesochronal.NodeError, match=r"needs Node.js 26 or later, but .*node\" was not found"):
        mesochronal.count(MEASURED)
    (tmp_path / "node").write_text("#!/bin/sh\necho v18.19.0\n")
    (tmp_path / "node").chmod(0o755)
    with pytest.raises(mesochronal.NodeError, match=r"node is v18\.19\.0"):
        mesochronal.count(MEASURED)
