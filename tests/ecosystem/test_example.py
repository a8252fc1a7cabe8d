import runpy
from pathlib import Path


def test_screening_finds_the_inputs_and_beats_tuning_them_all(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/screen_then_optimize.py"))
    example["main"]([example["few_matter"]], seeds=1)
    _, trial, outcome = capsys.readouterr().out.splitlines()
    assert "kept x7, x13, x24, x38 " in trial
    assert "Screening won 1 of 1" in outcome
