"""Text reaches Excel and a Windows log intact, or at least costs no run."""

import codecs
import io
import os
import subprocess
import sys

import pandas as pd
import pytest

from radiomics_pipeline.commands.progress import ConsoleProgress
from radiomics_pipeline.runtime.console import say
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.tables import read_table, write_csv


@pytest.mark.parametrize(
    ("column", "cell", "dtype", "marked"),
    [
        ("Site", "antrum", "str", False),
        ("部位", "antrum", "str", True),
        ("Site", "Müller", "str", True),
        ("Site", "胃窦", object, True),
        ("Site", "≥5", "category", True),
    ],
)
def test_only_a_table_beyond_ascii_has_a_byte_order_mark(tmp_path, column, cell, dtype, marked):
    cells = ["body"] * 50 + [cell]
    frame = pd.DataFrame({"ID": range(51), column: pd.Series(cells, dtype=dtype), "Size": 1.5})
    write_csv(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(codecs.BOM_UTF8) == marked
    table = read_table(tmp_path / "t.csv")
    assert list(table.columns) == list(frame) and list(table.text(column)) == cells


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437", "gbk"])
def test_progress_fits_the_callers_stream(encoding, monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := io.TextIOWrapper(io.BytesIO(), encoding))
    assert list(Run(1, listener=ConsoleProgress()).map(abs, [-1, -2], description="위")) == [1, 2]
    say("slope −0.2")
    written = log.buffer.getvalue().decode(encoding)
    assert "\\uc704" in written and "2/2" in written and "slope -0.2" in written


class BrokenPipe(io.StringIO):
    def write(self, _):
        raise BrokenPipeError


@pytest.mark.parametrize("stream", [None, BrokenPipe()])
def test_work_goes_on_without_a_stream(stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    assert list(Run(1, listener=ConsoleProgress()).map(abs, [-1, -2], description="Signs")) == [1, 2]


def test_the_command_line_prints_any_text_in_a_narrow_code_page():
    code = (
        "import radiomics_pipeline as r, radiomics_pipeline.cli as c;"
        "r.presets = lambda _: '\\u22121 \\xb5 \\u80c3'; c.main()"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", code, "presets"], env=environment, capture_output=True, check=True)
    assert done.stdout.decode("cp1252") == "-1 µ \\u80c3"
