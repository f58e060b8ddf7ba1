"""Each column's role in a study, with its reason."""

from radiomics_pipeline.cohort.roles.assign import assign_roles
from radiomics_pipeline.cohort.roles.options import ColumnOptions, matching
from radiomics_pipeline.cohort.roles.role import ColumnRole, Role

__all__ = ["ColumnOptions", "ColumnRole", "Role", "assign_roles", "matching"]
