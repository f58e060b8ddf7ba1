"""The base of everything that a model file holds."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

Floats = NDArray[np.float64]


class Record(BaseModel):
    """An immutable piece of a model file. Unknown keys, infinities and NaN are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _read_array(value: Any, info: ValidationInfo) -> NDArray[Any]:
    """In a file, an array is the name of its member; the context maps names to arrays."""
    if isinstance(value, str):
        if value not in (info.context or {}):
            raise ValueError(f"the array {value} is missing")
        value = (info.context or {})[value]
    array = np.asarray(value)
    if array.dtype.kind not in "if" or not np.isfinite(array).all():
        raise ValueError("an array holds something other than finite numbers")
    return array


def _write_array(array: NDArray[Any], info: SerializationInfo) -> Any:
    if info.context is None:
        return array.tolist()
    name = f"arrays/{len(info.context)}.npy"
    info.context[name] = array
    return name


Array = Annotated[NDArray[Any], PlainValidator(_read_array), PlainSerializer(_write_array)]
