"""Time extraction beside PyRadiomics: one thread each, files in and features out, preset ct-1130.

    python benchmarks/speed/extraction.py                        everything
    python benchmarks/speed/extraction.py --scans 80 --ml 2 30   a subset
    python benchmarks/speed/extraction.py --scans --lidc 40      only the first 40 LIDC crops

Each engine runs each row in a fresh process, after one small case that pays for imports and compiled code. Times
are the median over the repeats of the elapsed seconds per case. Needs the extra `pyradiomics`, and Linux or macOS.
"""

import argparse
import csv
import multiprocessing
import os
import platform
import re
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from radiomics_pipeline.files import read_settings

LIDC = Path(__file__).resolve().parents[3] / "shared/data/scans/lidc-nodules"
THICKNESS_MM = {80: 5.0, 400: 1.0}
THREAD_LIMITS = [
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
]  # fmt: skip


def ours():
    from radiomics_pipeline.features import Parameters, extract_features

    parameters = Parameters.from_mapping(read_settings("ct-1130", "params"))
    read = our_reading()

    def measure(image, mask):
        case = read(image, mask)
        return extract_features(case.volume, case.regions[0], parameters)

    return measure


def our_reading():
    from radiomics_pipeline.features import Parameters
    from segmentation_io import MaskSource, read_case

    parameters = Parameters.from_mapping(read_settings("ct-1130", "params"))
    return lambda image, mask: read_case(image, [MaskSource(mask)], margin=parameters.margin)


def pyradiomics():
    import radiomics.featureextractor

    radiomics.setVerbosity(60)
    settings = read_settings("ct-1130", "params")
    # Its diagnostics hash and summarise the whole scan: work that ours does not do, so it is not timed.
    settings["setting"]["additionalInfo"] = False
    extractor = radiomics.featureextractor.RadiomicsFeatureExtractor(settings)
    return lambda image, mask: extractor.execute(str(image), str(mask))


def time_engine(engine, warm_up, cases, repeats):
    """Seconds per case, and the process's peak memory in MB."""
    run = engine()
    run(*warm_up)
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        for case in cases:
            run(*case)
        seconds.append((time.perf_counter() - start) / len(cases))
    return statistics.median(seconds), peak_megabytes()


def peak_megabytes():
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # Linux's getrusage would include the peak of the parent, which makes the scans.
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def in_fresh_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(time_engine, *arguments).result()


def rows(options):
    """Each row's title and its cases."""
    import nibabel
    from synthetic_scans import write_case

    for slices in options.scans:
        for volume in options.ml:
            case = write_case(options.folder, slices=slices, thickness=THICKNESS_MM[slices], millilitres=volume)
            title = f"Synthetic, {slices} slices of {THICKNESS_MM[slices]:g} mm, {volume:g} mL"
            yield title, [case]
    if options.lidc and not options.lidc_folder.is_dir():
        print(f"The LIDC crops are left out: {options.lidc_folder} does not exist.", file=sys.stderr)
    elif options.lidc:
        with (options.lidc_folder / "manifest.csv").open(encoding="utf-8") as file:
            cases = [tuple(options.lidc_folder / row[key] for key in ("Image", "Mask")) for row in csv.DictReader(file)]
        # On a scan of two slices ITK's spline reads outside the image, and PyRadiomics fails at random.
        cases = [case for case in cases if nibabel.load(case[0]).shape[2] > 2]
        yield f"LIDC, {len(cases[: options.lidc])} crops", cases[: options.lidc]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scans", nargs="*", type=int, choices=THICKNESS_MM, default=[80, 400], help="slices")
    parser.add_argument("--ml", nargs="+", type=float, default=[2, 30, 150, 500], help="region volumes")
    parser.add_argument("--lidc", type=int, default=273, help="how many LIDC crops; 0 for none")
    parser.add_argument("--lidc-folder", type=Path, default=LIDC)
    parser.add_argument("--repeats", type=int, default=7, help="of our engine")
    parser.add_argument("--reference-repeats", type=int, default=3, help="of PyRadiomics")
    scratch = Path(tempfile.gettempdir()) / "radiomics-benchmark"
    parser.add_argument("--folder", type=Path, default=scratch, help="where the synthetic scans are kept between runs")
    return parser.parse_args()


def main():
    from synthetic_scans import write_case

    options = parse_options()
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    warm_up = write_case(options.folder, slices=10, thickness=3.0, millilitres=0.5)
    in_fresh_process(ours, warm_up, [warm_up], 1)  # so that the compiler's memory is not counted as a worker's
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, one thread\n")
    print("| Scans | PyRadiomics (s) | Ours (s) | Of which reading (s) | Ratio | Our peak memory (MB) |")
    print("|---|--:|--:|--:|--:|--:|")
    for title, cases in rows(options):
        seconds, megabytes = in_fresh_process(ours, warm_up, cases, options.repeats)
        reading, _ = in_fresh_process(our_reading, warm_up, cases, options.repeats)
        reference, _ = in_fresh_process(pyradiomics, warm_up, cases, options.reference_repeats)
        print(
            f"| {title} | {reference:.2f} | {seconds:.3f} | {reading:.3f} | {reference / seconds:.1f}x | "
            f"{megabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
