"""Commands run in a child process, one at a time. All that is known of a job lies in files of the study's folder."""

from radiomics_pipeline.workbench.jobs.job import Job, cancel, current_job, dismiss, forget
from radiomics_pipeline.workbench.jobs.launcher import Launcher
from radiomics_pipeline.workbench.jobs.task import Task

__all__ = ["Job", "Launcher", "Task", "cancel", "current_job", "dismiss", "forget"]
