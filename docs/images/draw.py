"""Redraws the pictures here. From the project's root: python docs/images/draw.py"""

from pathlib import Path

from vitalfew import analyze
from vitalfew.plots.catalog import render_plot

if __name__ == "__main__":
    method = {"name": "sams", "max_size": 4, "model_size": 7}
    result = analyze("examples/demo1.csv", "y", method, seed=1)
    for kind in ("raster", "link"):
        Path(__file__).with_name(f"{kind}.png").write_bytes(render_plot(result, kind, "png"))
