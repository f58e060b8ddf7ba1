import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
OURS = {"radiomics_pipeline", "segmentation_io"}
OF_EXTRAS = {"distributed", "radiomics", "huggingface_hub", "safetensors", "timm", "torch"}
# Starlette imports this to read forms, but does not install it.
USED_THROUGH_OTHERS = {"python-multipart"}


def imported_libraries():
    names = set()
    for path in (path for package in OURS for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - OURS - OF_EXTRAS


@pytest.mark.slow
def test_the_declared_dependencies_are_those_that_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = map(Requirement, project["dependencies"])
    declared = {canonicalize_name(item.name) for item in requirements if not item.marker or item.marker.evaluate()}
    installed = packages_distributions()
    providers = {library: set(map(canonicalize_name, installed[library])) for library in imported_libraries()}
    assert [library for library, names in providers.items() if not names & declared] == []
    assert declared - set().union(*providers.values()) == USED_THROUGH_OTHERS
