import base64
import re
import runpy

import numpy as np
import pandas as pd
import pytest

import mesochronal

FAST_OPTIONS = {"model": "plain", "rate": 1}
FAST_FLAGS = ["--model=plain", "--rate=1"]


def list_pairs(edges):
    return list(zip(edges["source"], edges["target"], strict=True))


def test_a_dated_frame_with_gaps_gives_the_result_of_the_command(frame, run_msl, tmp_path):
    frame.index = pd.date_range("2000-01-01", periods=len(frame), freq="MS")
    frame = frame.drop(frame.index[[20, 21, 90]]).mask(frame > 3)
    local_frame = frame.tz_localize("America/Denver").convert_dtypes()
    result = mesochronal.learn(local_frame, break_=local_frame.index[120], lags=1, model="distributed-lag")
    assert result.data == run_msl(frame, "learn", "--break=2010-04-01T00:00:00", "--lags=1", "--model=distributed-lag")
    assert result.change_points["time"].tolist() == ["2010-04-01"]
    assert "steps of 1 month" in result.notes[0]
    assert list_pairs(result.edges) == [tuple(edge) for edge in result.data["best"]["directed"]]
    assert result.to_networkx()["a"]["b"]["probability"] == result.data["probabilities"][0][1]
    assert result.probabilities.iloc[-1].tolist() == ["b", "a", result.data["probabilities"][1][0]]
    result.figure.save(tmp_path / "graph.svg")
    image = re.search(r'base64,(.*?)"', result._repr_html_())[1]
    assert base64.b64decode(image).decode() == (tmp_path / "graph.svg").read_text(encoding="utf-8")


def test_a_panel_gives_the_result_of_the_command(frame, run_msl):
    times = pd.date_range("2024-03-30", periods=100, freq="h", tz="Europe/Berlin")
    frame.index = pd.MultiIndex.from_product([[2**60, 2**60 + 1], times], names=["subject", "time"])
    result = mesochronal.learn(frame, figure=False, save_model=False, **FAST_OPTIONS)
    assert result.data["fit"]["recordings"] == 2
    assert result.data == run_msl(frame, "learn", *FAST_FLAGS)


def test_names_stay_intact_in_frames_options_and_graphs(frame):
    source, target = '#1, "é" <b>', "-x -> y"
    frame.columns = [source, target]
    graph = pd.DataFrame({"source": [source], "target": [target]})
    result = mesochronal.fit(graph, frame, columns=[source, target], forbid=[(target, source)], **FAST_OPTIONS)
    assert result.nodes == [source, target]
    assert result.data["verdict"] == "supported"
    assert (source, target) in list_pairs(result.edges)
    assert result.probabilities.iloc[-1].tolist() == [target, source, 0]
    assert "<b>" not in result._repr_html_()


def test_group_takes_named_arrays_and_a_frame_of_participants(frame):
    scans = {f"s{index}": scan for index, scan in enumerate(np.split(frame.to_numpy(), 2))}
    participants = pd.DataFrame({"participant_id": ["s1", "s0"], "arm": ["treated", "control"]})
    with pytest.raises(mesochronal.InputError, match='no participant "s0"'):
        mesochronal.group(scans, participants=participants[:1], by="arm")
    result = mesochronal.group(scans, require=("X1", "X2"), **FAST_OPTIONS)
    assert result.networks["network"].tolist() == ["temporal"] * 4 + ["contemporaneous"]
    coefficients = result.coefficients.query("source == 'X1' and target == 'X2'")
    expected = next(edge["values"] for edge in result.data["edges"] if edge["edge"] == ["X1", "X2"])
    assert dict(zip(coefficients["subject"], coefficients["coefficient"], strict=True)) == dict(
        zip(scans, expected, strict=True)
    )


def test_effects_and_forecasts_follow_the_simulated_system(frame):
    # Descending row numbers, as after reversing a newest-first frame, must not restore the old order.
    frame.index = frame.index[::-1]
    result = mesochronal.learn(frame, **FAST_OPTIONS)
    effect = mesochronal.effects(result, source="a", target="b").long_run_effects.iloc[0]
    assert effect["lower"] < effect["estimate"] < effect["upper"]
    assert effect["estimate"] == pytest.approx(0.6 / (1 - 0.5), abs=0.3)
    forecasts = mesochronal.forecast(result, frame, horizon=20, set={"a": 5}).forecasts.set_index(["step", "variable"])
    assert forecasts["mean"][20, "a"] == 5
    assert forecasts["mean"][20, "b"] == pytest.approx(5 * effect["estimate"], rel=0.2)


def test_validate_tabulates_its_checks(frame):
    result = mesochronal.validate(frame, **FAST_OPTIONS)
    held_out = result.held_out.set_index("variable").loc["b"]
    assert held_out["model"] < held_out["autoregression"]
    assert list_pairs(result.replication) == [("a", "b")]
    assert result.surrogates["edge_count"].tolist() == result.data["surrogates"]["edgeCounts"]


def test_the_example_in_the_docs_runs(project_directory, tmp_path, monkeypatch, frame):
    page = (project_directory / "docs/python-and-r.md").read_text(encoding="utf-8")
    (tmp_path / "examples").mkdir()
    frame[:40].rename(columns=str.upper).to_csv(tmp_path / "examples/series.csv", index=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    runpy.run_path("example.py")
    assert "<svg" in (tmp_path / "graph.svg").read_text(encoding="utf-8")
