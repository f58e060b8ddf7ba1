"""Files of settings: the presets and recipes that ship with the product, and the user's own."""

import os
import re
from importlib import resources
from pathlib import Path
from typing import Any, Literal

import yaml

from radiomics_pipeline.runtime.errors import InputError, at_fault

Shelf = Literal["params", "models"]
MAX_SETTINGS_BYTES = 2**20
MAX_SETTINGS_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """Reads numbers as YAML 1.2 and PyRadiomics do: 010 is ten, not eight, and 1:30 is text, not ninety."""


def _number(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | float | str:
    if ":" in node.value:
        return str(node.value)
    if re.fullmatch(_DECIMAL, node.value):
        return int(node.value.replace("_", ""))
    return loader.construct_yaml_int(node) if node.tag == _INTEGER else loader.construct_yaml_float(node)


_DECIMAL, _INTEGER = r"[-+]?[0-9][0-9_]*$", "tag:yaml.org,2002:int"
_Loader.add_implicit_resolver(_INTEGER, re.compile(_DECIMAL), list("-+0"))
_Loader.add_constructor(_INTEGER, _number)
_Loader.add_constructor("tag:yaml.org,2002:float", _number)


def shipped(shelf: Shelf) -> dict[str, Path]:
    """The extraction presets (`params`) or the recipes (`models`), by name."""
    entries = resources.files(f"radiomics_pipeline.{shelf}").iterdir()
    return {path.stem: path for path in sorted(Path(str(entry)) for entry in entries) if path.suffix == ".yaml"}


def read_settings(name_or_file: str | os.PathLike[str], shelf: Shelf) -> dict[str, Any]:
    """The mapping in a shipped YAML file, or in the user's own."""
    with at_fault("params" if shelf == "params" else "recipe"):
        return _read_mapping(name_or_file, shelf)


def _read_mapping(name_or_file: str | os.PathLike[str], shelf: Shelf) -> dict[str, Any]:
    known = shipped(shelf)
    path = known.get(str(name_or_file), Path(name_or_file))
    if not os.path.isfile(path):  # noqa: PTH113  # Path.is_file raises on a name that is too long
        raise InputError(f"{name_or_file} is not a file, nor one of {', '.join(known)}. Check the name or the path.")
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise InputError(f"{path.name} is over 1 MB, which no file of settings is. Check the path.")
        content = path.read_bytes()
        if path.suffix.lower() == ".json":
            # JSON is YAML but for its tabs, which it allows only as white space.
            content = content.replace(b"\t", b" ")
        _check_nodes(path.name, yaml.compose(content, _Loader))
        settings = yaml.load(content, _Loader)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check the file's permissions.") from None
    except Exception as error:  # PyYAML lets through whatever a bad date, a wrong tag or deep nesting raises
        raise InputError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}. Correct the file.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path.name} holds no `key: value` settings. `radiomics-pipeline presets` shows examples.")
    return settings


def _check_nodes(name: str, root: yaml.Node | None) -> None:
    """PyYAML keeps the last of two equal keys without a word, and lets aliases multiply without end."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            first: dict[str, int] = {}
            for position, (key, value) in enumerate(node.value):
                if isinstance(key, yaml.ScalarNode) and first.setdefault(key.value, position) != position:
                    raise InputError(f"{name}, line {key.start_mark.line + 1}: {key.value} is given twice. Keep one.")
                nodes += [key, value]
        if len(nodes) > MAX_SETTINGS_VALUES:
            raise InputError(f"{name} unfolds to over {MAX_SETTINGS_VALUES:,} values. Check its aliases (*name).")
