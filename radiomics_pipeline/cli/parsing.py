"""A command's arguments and options, built from its options class."""

import inspect
from typing import Annotated, Any

import typer

from radiomics_pipeline.cli.printing import ACTIONS
from radiomics_pipeline.cli.repeats import SingleValueCommand
from radiomics_pipeline.commands.options.base import Options
from radiomics_pipeline.commands.options.registry import OPTIONS

# A function returns its results, but on the command line those of these commands would be lost without -o.
_NEED_OUTPUT = ("extract", "train", "compare", "validate")


def with_options(name: str) -> Any:
    """Return the named command, as Typer runs it, with a parameter for each field of its options class."""
    options_class, action = OPTIONS[name], ACTIONS[name]

    def call(**values: Any) -> None:
        action(options_class.checked({field: value for field, value in values.items() if value is not None}))

    parameters = [
        _parameter(options_class, item, required=item.name == "output" and name in _NEED_OUTPUT)
        for item in options_class.parameters(positional=())
    ]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(name, cls=SingleValueCommand, help=action.__doc__)(call)
    command = typer.main.get_command(single)
    for parameter in command.params:
        if options_class.command_line(str(parameter.name)).pairs:
            parameter.nargs = 2  # Typer has no type for a list of pairs.
    return command


def _parameter(options_class: type[Options], field: inspect.Parameter, *, required: bool) -> inspect.Parameter:
    shown, text = options_class.command_line(field.name), options_class.help(field.name)
    if shown.argument:
        declared = typer.Argument(metavar=shown.metavar, help=text)
    else:
        flags = filter(None, [f"--{field.name.replace('_', '-')}", shown.short])
        declared = typer.Option(*flags, metavar=shown.metavar, help=text, min=shown.minimum, hidden=shown.hidden)
    # An option of two values cannot default to an empty list.
    default = inspect.Parameter.empty if required else None if field.default == [] else field.default
    return field.replace(annotation=Annotated[shown.parsed_as or field.annotation, declared], default=default)
