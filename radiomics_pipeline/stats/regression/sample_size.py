"""How many patients it takes to develop a model of a binary outcome (Riley and others, 2019)."""

from math import ceil, exp, log
from typing import NamedTuple

_SHRINKAGE, _OPTIMISM, _MARGIN = 0.9, 0.05, 0.05
# Of the largest possible R², the share to expect where nothing better is known.
_MODEST_FIT = 0.15


class PatientsNeeded(NamedTuple):
    """The patients needed under each of the three criteria."""

    shrinkage: int  # for coefficients that need shrinking by at most 10%
    optimism: int  # for an apparent Nagelkerke R² within 0.05 of the adjusted one
    overall_risk: int  # for the prevalence to within 0.05


def cox_snell(log_loss: float, prevalence: float) -> float:
    """R² of risks with this mean log loss. A loss of 0 gives the largest possible."""
    null_loss = -prevalence * log(prevalence) - (1 - prevalence) * log(1 - prevalence)
    return 1 - exp(2 * (log_loss - null_loss))


def expected_r_squared(log_loss: float, prevalence: float) -> float:
    """From a held-out loss. The floor keeps the answer finite for a model that found nothing."""
    return max(cox_snell(log_loss, prevalence), _MODEST_FIT * cox_snell(0, prevalence))


def patients_needed(*, parameters: int, prevalence: float, r_squared: float) -> PatientsNeeded:
    """The sample sizes for so many candidate parameters, where `r_squared` is Cox and Snell's."""

    def for_shrinkage(factor: float) -> int:
        return ceil(parameters / ((factor - 1) * log(1 - r_squared / factor)))

    return PatientsNeeded(
        for_shrinkage(_SHRINKAGE),
        for_shrinkage(r_squared / (r_squared + _OPTIMISM * cox_snell(0, prevalence))),
        ceil((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence)),
    )
