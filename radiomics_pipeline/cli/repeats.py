"""Refusing an option that takes one value but is given several, of which the parser would keep only the last."""

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from radiomics_pipeline.runtime.errors import InputError


class SingleValueCommand(TyperCommand):
    """A command whose options may be repeated only if they collect their values, or if the value is the same."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse as usual, and then once more with every option collecting its values."""
        remaining = super().parse_args(ctx, list(args))
        collecting = copy(self)
        collecting.params = [copy(parameter) for parameter in self.params]
        singles = [one for one in collecting.params if isinstance(one, TyperOption) and not one.multiple]
        for option in singles:
            option.multiple = True
        given, _, _ = collecting.make_parser(ctx).parse_args(list(args))
        for option in singles:
            if len(values := dict.fromkeys(given.get(str(option.name), ()))) > 1:
                shown = " and ".join(" ".join(value) if isinstance(value, tuple) else value for value in values)
                raise InputError(
                    f"{option.opts[0]} is given more than once, as {shown}, but only one can apply. Keep one.",
                    option=option.name,
                )
        return remaining
