"""The command that repeats a step, made from the command's options class."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from radiomics_pipeline.commands.options.registry import OPTIONS


def command_words(command: str, options: Mapping[str, Any]) -> list[str]:
    """The program's arguments. Options that have their default value are left out.

    >>> command_words("extract", {"manifest": "scans", "output": "features.csv", "rim_range": [-190, 300]})
    ['extract', 'scans', '--output', 'features.csv', '--rim-range', '-190', '300']
    """
    options_class = OPTIONS[command]
    arguments, flags = [], []
    for name, field in options_class.model_fields.items():
        value, shown, flag = options.get(name), options_class.command_line(name), f"--{name.replace('_', '-')}"
        if value is None or value == field.default:
            continue
        texts = [str(item) for item in (value if isinstance(value, list | tuple) else [value])]
        if shown.argument:
            # A file whose name starts with a dash would pass for an option.
            arguments += [f".{os.sep}{text}" if text.startswith("-") else text for text in texts]
        elif value is True:
            flags.append(flag)
        elif shown.pairs:
            flags += [str(word) for pair in value for word in (flag, *pair)]
        elif texts and " " in (shown.metavar or ""):  # An option of two values, such as LOW HIGH.
            flags += [flag, *texts]
        else:
            flags += [word for text in texts for word in (flag, text)]
    return [command, *arguments, *flags]


def command_line(command: str, options: Mapping[str, Any], *, platform: str = sys.platform) -> str:
    """The command as it is typed in the study's folder: in PowerShell on Windows, and elsewhere in a POSIX shell."""
    quote = _quoted_for_powershell if platform == "win32" else shlex.quote
    return " ".join(["radiomics-pipeline", *map(quote, command_words(command, options))])


def _quoted_for_powershell(word: str) -> str:
    if re.fullmatch(r"--[a-z-]+|\w[\w./\\:-]*", word):
        return word
    # PowerShell takes the typographic single quotes for the plain one.
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
