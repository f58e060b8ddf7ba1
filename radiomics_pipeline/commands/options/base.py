"""What all options classes have in common."""

import inspect
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from radiomics_pipeline.runtime.errors import InputError


@dataclass(frozen=True)
class CommandLine:
    """How a field appears on the command line. It stands in the field's `Annotated` type."""

    metavar: str | None = None
    # The type that is parsed, where Python accepts more than can be typed.
    parsed_as: Any = None
    # What happens without the option, in words, where its default is None or empty.
    otherwise: str | None = None
    short: str | None = None
    minimum: int | None = None
    argument: bool = False
    hidden: bool = False
    # The option is repeatable, and takes two values each time.
    pairs: bool = False


class Options(BaseModel):
    """The options of one command. Each field is a parameter of its function, and an option of its command line."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """Validate the values. The first that cannot be used raises an InputError whose `option` names it."""
        # A caller that passes on what it was not given passes None.
        given = {name: value for name, value in values.items() if value is not None or name not in cls._optional()}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            finding = error.errors()[0]
        option = str(finding["loc"][0])
        if isinstance(cause := finding.get("ctx", {}).get("error"), InputError):
            raise InputError(str(cause), option=option)
        if finding["type"] == "missing" and len(finding["loc"]) == 1:
            raise InputError(f"The option {option} is missing. Give it a value.", option=option)
        # The value itself is not shown, as it may be a table of patients.
        raise InputError(f"The option {option} cannot be used as given. {finding['msg']}.", option=option)

    @classmethod
    def _optional(cls) -> set[str]:
        return {name for name, field in cls.model_fields.items() if not field.is_required()}

    @classmethod
    def parameters(cls, positional: tuple[str, ...]) -> list[inspect.Parameter]:
        """List the fields as a function's parameters: first the `positional` ones, then the others by keyword only."""
        parameters = []
        for name in dict.fromkeys([*positional, *cls.model_fields]):
            field = cls.model_fields[name]
            kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if name in positional else inspect.Parameter.KEYWORD_ONLY
            default = inspect.Parameter.empty if field.is_required() else field.default
            parameters.append(inspect.Parameter(name, kind, default=default, annotation=field.annotation))
        return parameters

    @classmethod
    def command_line(cls, name: str) -> CommandLine:
        """Return how the field appears on the command line."""
        found = [item for item in cls.model_fields[name].metadata if isinstance(item, CommandLine)]
        return found[-1] if found else CommandLine()

    @classmethod
    def help(cls, name: str) -> str:
        """Return the field's description, with what happens if it is left out."""
        description, otherwise = cls.model_fields[name].description or "", cls.command_line(name).otherwise
        return f"{description}  [default: {otherwise}]" if otherwise else description
