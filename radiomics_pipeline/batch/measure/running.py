"""Rows of a manifest to their outcomes: from the cache if it has them, and otherwise from the workers."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module

from radiomics_pipeline.batch.measure.cache import Cache
from radiomics_pipeline.batch.measure.cases import measure_entry
from radiomics_pipeline.batch.measure.compiling import compile_engine
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.measurement import Measurement, Outcome
from radiomics_pipeline.batch.measure.sharing import by_scan, measure_together
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.processes import Crash
from radiomics_pipeline.runtime.run import Finished, Run

Outcomes = Generator[tuple[Entry, Sequence[Outcome]]]
_HASHING_THREADS = 4


def run_entries(entries: list[Entry], protocol: Protocol, run: Run, cache: Cache | None) -> Outcomes:
    """Each entry with the outcomes of its masks, in the order of finishing."""
    # A single patient is measured in this process, as no other is at stake in a crash.
    alone = len({entry.id for entry in entries}) == 1
    missing = entries
    if cache:
        missing = []
        threads = ThreadPoolExecutor(_HASHING_THREADS)
        try:
            with run.counting(None if alone else "Checking the cache", len(entries)) as advance:
                for found, entry in zip(threads.map(cache.load, entries), entries, strict=True):
                    run.check_cancelled()
                    advance()
                    if len(found) == 1 + bool(entry.mask2):
                        yield entry, found
                    else:
                        missing.append(entry)
        finally:
            threads.shutdown(cancel_futures=True)
    with closing(_measure(missing, protocol, run, here=alone)) as finished:
        for entry, outcomes in finished:
            if cache:
                cache.store(entry, [outcome for outcome in outcomes if isinstance(outcome, Measurement)])
            yield entry, outcomes


def _warm_up(parameters: Parameters | None) -> None:
    """One worker compiles the engine, and the others load its libraries meanwhile."""
    import_module("radiomics_pipeline.features.extraction")
    if parameters is not None:
        compile_engine(parameters)


def _measure(entries: list[Entry], protocol: Protocol, run: Run, *, here: bool) -> Outcomes:
    if not entries:
        return
    parameters = Parameters.from_mapping(protocol.parameters)
    if protocol.engine == "builtin" and any(entry.region not in protocol.body_composition for entry in entries):
        others = 0 if here or run.scheduler else min(run.local_count, len(entries)) - 1
        list(run.finish(_warm_up, [parameters, *[None] * others], description=None, here=here))
    job = partial(measure_together, measure=measure_entry, protocol=protocol, sources=sources_of(protocol))
    groups = by_scan(entries)
    if not (here or run.scheduler) and len(groups) < run.local_count:  # workers would stand idle
        groups = [[entry] for entry in entries]
    crashed: list[tuple[list[Entry], Crash]] = []
    yield from _finished(run.finish(job, groups, description="Extracting features", here=here), groups, crashed)
    # One row may have been the cause, and must not cost the others of its scan.
    singles = [[entry] for group, _ in crashed if len(group) > 1 for entry in group]
    crashed = [(group, crash) for group, crash in crashed if len(group) == 1]
    yield from _finished(run.finish(job, singles, description="Trying again row by row"), singles, crashed)
    yield from ((entry, [str(crash)]) for [entry], crash in crashed if not entry.mask2)
    # So may the second mask, which must not cost the first.
    suspects = [(entry, crash) for [entry], crash in crashed if entry.mask2]
    firsts = [[replace(entry, mask2=None)] for entry, _ in suspects]
    with closing(run.finish(job, firsts, description="Trying again without Mask2")) as finished:
        for position, result in finished:
            entry, crash = suspects[position]
            yield entry, [str(result)] if isinstance(result, Crash) else [*result[0], str(crash)]


def _finished(results: Finished, groups: list[list[Entry]], crashed: list[tuple[list[Entry], Crash]]) -> Outcomes:
    """The rows of the groups that finish. The other groups are added to `crashed`."""
    with closing(results):
        for position, result in results:
            if isinstance(result, Crash):
                crashed.append((groups[position], result))
            else:
                yield from zip(groups[position], result, strict=True)
