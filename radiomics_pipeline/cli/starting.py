"""What the command line may do to save time because the process is its own, and a library may not."""

import gc
import os
import sys
from importlib import import_module

# Each holds memory of its own only once it works. Any further workers start as they are needed.
_MOST_FORKS = 8
# The imports alone make a million lasting objects, which the collector would go through again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

_untouched = False


def claim_process() -> None:
    """Set the process up for one command, unless another program has been using it."""
    global _untouched
    _untouched = "numpy" not in sys.modules
    if _untouched:
        # Work is shared out among processes. Idle threads of the linear algebra would only spin beside them.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def leave_process() -> None:
    """Spare the interpreter its last search for garbage, which takes longer than a small command's work."""
    if _untouched:
        gc.freeze()


def fork_study_workers(command: str, jobs: int | None, scheduler: str | None = None) -> None:
    """Load what a study needs, and fork its workers."""
    if not _untouched or sys.platform != "linux" or scheduler is not None:
        return
    from radiomics_pipeline.runtime.processes import fork_workers
    from radiomics_pipeline.runtime.run import Run

    import_module(f"radiomics_pipeline.commands.{command}")
    if (count := Run(jobs).local_count) > 1:
        from radiomics_pipeline.report.contents import every_section
        from radiomics_pipeline.runtime.compiler import load_compiler

        every_section()
        load_compiler()
        fork_workers(min(count, _MOST_FORKS))
