import runpy
from pathlib import Path


def test_screening_finds_the_inputs_and_optuna_lowers_the_cost(capsys):
    script = Path(__file__).parents[2] / "examples" / "screen_then_optimize.py"
    runpy.run_path(str(script), run_name="__main__")
    kept, before, after = (line.split(": ")[1] for line in capsys.readouterr().out.splitlines())
    assert {"x7", "x31", "x64", "x88"} <= set(kept.split(", "))
    assert len(kept.split(", ")) <= 6
    assert float(after) < float(before) / 10
