"""Making a public function out of an options class and the work that it steers."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from radiomics_pipeline.commands.options.base import Options
from radiomics_pipeline.commands.progress import ConsoleProgress
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run

_RUN = inspect.Parameter("run", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Run | None)
_RUN_HELP = "A Run, to follow the work and to cancel it.  [default: progress is shown on stderr]"


def command[CommandOptions: Options, Result](
    options_class: type[CommandOptions], *, positional: tuple[str, ...]
) -> Callable[[Callable[[CommandOptions, Run], Result]], Callable[..., Result]]:
    """Turn `work(options, run)` into a function whose parameters are the options' fields, and `run`.

    The function validates its arguments, and gives the work a run with the workers that `jobs` and `scheduler` ask for.
    Its signature and its docstring list the options.
    """

    def decorate(work: Callable[[CommandOptions, Run], Result]) -> Callable[..., Result]:
        parameters = options_class.parameters(positional)
        signature = inspect.signature(work).replace(parameters=[*parameters, _RUN])

        @wraps(work)
        def function(*arguments: Any, **keywords: Any) -> Result:
            try:
                values = signature.bind(*arguments, **keywords).arguments
            except TypeError as error:
                raise TypeError(f"{work.__name__}() {error}") from None
            given: Run | None = values.pop("run", None)
            if not isinstance(given, Run | None):
                raise InputError("The option run takes a Run, such as Run(listener=print).", option="run")
            options = options_class.checked(values)
            jobs, scheduler = getattr(options, "jobs", None), getattr(options, "scheduler", None)
            with ConsoleProgress() as progress, (given or Run(listener=progress)).branch(jobs, scheduler) as run:
                return work(options, run)

        lines = [f"    {item.name}: {options_class.help(item.name)}" for item in parameters]
        function.__doc__ = "\n".join([inspect.getdoc(work) or "", "", "Options:", *lines, f"    run: {_RUN_HELP}"])
        function.__signature__ = signature  # type: ignore[attr-defined]
        return function

    return decorate
