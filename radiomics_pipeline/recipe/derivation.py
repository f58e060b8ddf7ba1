"""How a recipe declares a derived column: one operation on named columns, and never code."""

from collections.abc import Sequence
from typing import Any, Literal, Self, get_args

from pydantic import SerializerFunctionWrapHandler, model_serializer, model_validator

from radiomics_pipeline.recipe.settings import Settings

Operation = Literal["ratio", "sum", "mean", "sd", "log", "bands", "threshold", "any"]
_OPERAND_COUNTS = {"ratio": 2, "log": 1, "bands": 1, "threshold": 1}


def check_operands(operation: Operation, operands: Sequence[str], edges: Sequence[float]) -> None:
    """Raise ValueError unless the operation has the columns and limits that it needs."""
    needed = _OPERAND_COUNTS.get(operation)
    if len(operands) != (needed or max(len(operands), 2)):
        raise ValueError(f"{operation} takes {needed or 'two or more'} column(s)")
    if operation == "bands" and (not edges or list(edges) != sorted(set(edges))):
        raise ValueError("bands need rising limits under `at`")
    if operation != "bands" and len(edges) != (operation == "threshold"):
        raise ValueError("`at` holds one limit for a threshold, several for bands, and is for nothing else")


class Derivation(Settings):
    """The formula of one derived column. Exactly one operation is given."""

    ratio: tuple[str, ...] | None = None
    sum: tuple[str, ...] | None = None
    mean: tuple[str, ...] | None = None
    sd: tuple[str, ...] | None = None
    any: tuple[str, ...] | None = None
    log: str | None = None
    bands: str | None = None
    threshold: str | None = None
    at: float | tuple[float, ...] = ()
    unit: str | None = None  # of the limits
    at_most: float | None = None  # a larger result means that its sources are coded otherwise
    predictor: bool = True
    replace: bool = False  # its sources stop being predictors

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, name) is not None for name in get_args(Operation)) != 1:
            raise ValueError(f"give exactly one of {', '.join(get_args(Operation))}")
        check_operands(self.operation, self.sources, self.edges)
        return self

    @model_serializer(mode="wrap")
    def _as_written(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in serialise(self).items() if key in self.model_fields_set}

    @property
    def operation(self) -> Operation:
        """Which operation the formula uses."""
        return next(name for name in get_args(Operation) if getattr(self, name) is not None)

    @property
    def sources(self) -> tuple[str, ...]:
        """The names of the columns that it is computed from."""
        named = getattr(self, self.operation)
        return (named,) if isinstance(named, str) else named

    @property
    def edges(self) -> tuple[float, ...]:
        """The limits of its bands or its threshold."""
        return self.at if isinstance(self.at, tuple) else (self.at,)
