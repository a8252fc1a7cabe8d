"""From 12 runs to a settled model: analyze, do the proposed runs, add them, and repeat."""

import random

import vitalfew

FACTORS, SIGNS = "ABCDEFGHIJK", "-+-+++---+-"


def measure(run):
    """Stands in for the laboratory."""
    effects = 1.2 * run["B"] + 1.3 * run["E"] + run["B"] * run["G"] + run["E"] * run["I"]
    return {**run, "y": random.gauss(effects, 1)}


random.seed(2)
rows = ["+" * 11, *(SIGNS[shift:] + SIGNS[:shift] for shift in range(11))]  # Plackett–Burman
batches = [[measure({f: int(s + "1") for f, s in zip(FACTORS, row, strict=True)}) for row in rows]]

for _ in range(6):
    result = vitalfew.analyze(batches, "y", {"name": "sams", "follow_up": 4})
    best = result.models[0]
    print(f"{result.rows.used} runs: {' + '.join(best.terms)} ({best.probability:.0%})")
    if best.probability > 0.8:
        break
    batches.append([measure(run) for run in result.follow_up])

prediction = result.predict({"B": 1, "E": 1, "G": 1, "I": 1})
print(f"With all four high: {prediction.low[0]:.1f} to {prediction.high[0]:.1f}")
