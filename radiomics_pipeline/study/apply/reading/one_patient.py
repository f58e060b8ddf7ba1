"""What is wrong with each of one patient's values, found before any scan is measured."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.apply.reading.inputs import read_patients
from radiomics_pipeline.study.apply.reading.new_inputs import impossible_values
from radiomics_pipeline.tables.join.joined import Joined

# These remedies are for a table's cell, and a form has others.
_TABLE_ADVICE = re.compile(r" Correct the cell or leave it empty\.| If it means unknown, name it with --missing\.")


@dataclass(frozen=True)
class ValueFault:
    """Why a value would cost the patient their risk."""

    message: str
    if_true: str | None = None  # What to add to the option `missing` if the value is true after all.


def value_faults(predictor: Predictor, names: Iterable[str], table: Joined) -> dict[str, ValueFault]:
    """Return the faults by input. The table holds one patient, whose cells are read as `predict` reads them."""
    site = predictor.harmoniser.site if predictor.harmoniser else None
    return {name: fault for name in names if name != site and (fault := _fault(predictor, name, table))}


def _fault(predictor: Predictor, name: str, table: Joined) -> ValueFault | None:
    try:
        reading = read_patients(predictor, [name], table)
    except InputError as error:
        return ValueFault(str(error))
    if texts := reading.findings.faults.get(0):
        message = " ".join(text.removeprefix(f"column {table.find(name)}: ") for text in texts)
        message = _TABLE_ADVICE.sub("", message)
        return ValueFault(message[0].upper() + message[1:])
    for found in reading.codes:
        if found.name == name and not found.sure_alone:
            number = f"{found.code.value:.10g}"
            message = f"{number} may be a code for unknown. Check it, or mark it as not done."
            return ValueFault(message, f"{name}!={number}")
    if any(impossible_values(predictor, {name: reading.given[name]})):
        number = f"{reading.given[name][0]:.10g}"
        message = f"{number} is far outside what the model's patients had. Check the value and its unit."
        return ValueFault(message, None if predictor.by_name[name].radiomic else f"{name}!={number}")
    return None
