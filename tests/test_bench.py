import json
from pathlib import Path

import pytest
from pages import ROOT


def test_the_benchmark_stops_where_cgope_and_plain_numpy_differ(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts/bench")
    from processes import Bench

    bench = Bench(tmp_path, scale=0.001, rounds=1, threads=2, obp_python=Path())
    folder = bench.data(300_000, 1000, "text-ids")
    assert bench.evaluate(folder).answer["verdict"] == "undecided"
    expected = json.loads((folder / "expected.json").read_text())
    (folder / "expected.json").write_text(json.dumps(expected | {"DR": expected["DR"] + 1e-8}))
    with pytest.raises(SystemExit, match="differ in DR"):
        bench.evaluate(folder)
