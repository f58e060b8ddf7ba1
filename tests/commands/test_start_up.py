import subprocess
import sys

import pytest


@pytest.mark.slow
def test_predict_and_inspect_load_no_library_that_only_fitting_needs():
    program = """
import sys
from radiomics_pipeline import predict
print(*sorted({"scipy.special", "sklearn", "numba", "matplotlib"} & set(sys.modules)), "predict")
from radiomics_pipeline import inspect
print(*sorted({"scipy.stats", "sklearn", "numba", "matplotlib"} & set(sys.modules)), "inspect")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).splitlines() == ["predict", "inspect"]
