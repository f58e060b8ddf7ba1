"""The program and its list of commands. The list is shown without loading any command's options."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from radiomics_pipeline.cli import printing
from radiomics_pipeline.cli.starting import claim_process, leave_process
from radiomics_pipeline.runtime.console import respell_standard_streams
from radiomics_pipeline.runtime.errors import InputError


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Give the chosen command its options only now, since importing pydantic would slow `--help` by half."""
        name, listed, remaining = super().resolve_command(ctx, args)
        if name is None:
            return name, listed, remaining
        from radiomics_pipeline.cli.parsing import with_options

        return name, with_options(name), remaining


app = typer.Typer(
    cls=_Commands,
    help="From CT scans, tumour masks and blood tests to a validated prediction model.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name, _action in printing.ACTIONS.items():
    app.command(_name, help=_action.__doc__)(lambda: None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("radiomics-pipeline"))
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the program. Bad input ends it with a message and status 2, and no traceback."""
    respell_standard_streams()
    claim_process()
    try:
        app(prog_name="radiomics-pipeline")
    except InputError as error:
        typer.echo(error, err=True)
        sys.exit(printing.NOTHING_DONE)
    except OSError as error:
        typer.echo(f"{error}. Check the path, its permissions and the free space.", err=True)
        sys.exit(printing.NOTHING_DONE)
    finally:
        leave_process()
