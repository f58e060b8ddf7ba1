"""Rendering is most of the cost of writing a study, so a test renders only the figures that it is about."""

from fnmatch import fnmatch
from io import BytesIO
from unittest.mock import patch

from PIL import Image

from radiomics_pipeline.report.figures.chart import Chart, Picture


def drawing_only(*patterns):
    """Within this, every chart is still made and captioned, but only those whose names match get their files."""
    save, blank = Chart.save, BytesIO()
    Image.new("1", (1, 1)).save(blank, "png")

    def save_if_wanted(chart, folder):
        if any(fnmatch(chart.name, pattern) for pattern in patterns):
            return save(chart, folder)
        return Picture(chart.description, blank.getvalue(), 1, chart.name, chart.caption, chart.main)

    return patch.object(Chart, "save", save_if_wanted)
