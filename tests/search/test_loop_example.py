import runpy
from pathlib import Path


def test_the_example_goes_from_twelve_runs_to_a_settled_model(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "close_the_loop.py"))
    first, *_, last, _ = capsys.readouterr().out.splitlines()
    assert first.startswith("12 runs")
    assert ": B + E + B:G + E:I (" in last
    assert int(last.split("(")[1].rstrip("%)")) >= 80
