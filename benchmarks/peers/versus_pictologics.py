"""Time ct-107 and ct-1130 beside pictologics, on the same synthetic crops in memory, at 1 mm and on one thread.

    python benchmarks/peers/versus_pictologics.py --peer PYTHON      of an environment that has pictologics

The engines take turns, and each time is the least CPU time. Pictologics' morphology does more than our shape (hull,
boxes, ellipsoids), and its GLCM less (merged over directions, no MCC). Its first run compiles for about a minute.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np

THREAD_LIMITS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "PICTOLOGICS")]
BORDER = 5  # voxels, as padDistance leaves
# Features that both define alike, by our name and by the start of the peer's.
SHARED = {
    "original_shape_VoxelVolume": "volume_voxel_counting",
    "original_firstorder_Variance": "intensity_variance",
    "original_firstorder_Median": "median_intensity",
    "original_glszm_ZoneEntropy": "zone_size_entropy",
    "original_gldm_DependenceEntropy": "dependence_count_entropy",
    "original_ngtdm_Coarseness": "coarseness",
}


def crop(millilitres):
    """A lumpy ellipsoid with mottling and CT grain."""
    from scipy.ndimage import gaussian_filter, zoom

    rng = np.random.default_rng(0)
    radii = (millilitres * 750 / np.pi) ** (1 / 3) * np.array([1, 0.8, 1.25])
    axes = [np.arange(-int(1.4 * radius) - 6, int(1.4 * radius) + 7) / radius for radius in radii]
    distance = np.sqrt(sum(along**2 for along in np.meshgrid(*axes, indexing="ij", sparse=True)))
    distance += 0.07 * zoom(rng.normal(size=(7, 7, 7)), np.divide(distance.shape, 7), order=2)
    mask = distance <= np.quantile(distance, millilitres * 1000 / distance.size)
    mottle, grain = (gaussian_filter(rng.normal(size=mask.shape), sigma) for sigma in (2.5, 0.7))
    image = gaussian_filter(np.where(mask, 85 + 25 * mottle / mottle.std(), -30), 0.7) + 18 * grain / grain.std()
    box = tuple(slice(at.min() - BORDER, at.max() + BORDER + 1) for at in np.nonzero(mask))
    return {"image": np.rint(image[box]).astype(np.int16), "mask": mask[box]}


def ours(preset, image, mask):
    """A function that measures the crop, and one that takes the shared features from its result."""
    from radiomics_pipeline.features import Parameters, extract_features
    from radiomics_pipeline.files import read_settings
    from segmentation_io import Region, Volume

    parameters = Parameters.from_mapping(read_settings(preset, "params"))
    volume = Volume(image, (0, 0, 0), image.shape, (1.0, 1.0, 1.0))
    region = Region(np.ascontiguousarray(mask[(slice(BORDER, -BORDER),) * 3]), (BORDER,) * 3)
    return lambda: extract_features(volume, region, parameters), lambda found: [found[name] for name in SHARED]


def peer(preset, image, mask):
    """As `ours`."""
    from pictologics import Image, RadiomicsPipeline

    scan, region = (Image(voxels, (1.0,) * 3, (0.0,) * 3) for voxels in (image.astype(float), mask.astype(np.uint8)))
    filters = [None]
    if preset == "ct-1130":
        wavelet = {"type": "wavelet", "wavelet": "coif1", "level": 1, "boundary": "periodic"}
        filters += [{"type": "log", "sigma_mm": sigma} for sigma in (1.0, 3.0, 5.0)]
        filters += [wavelet | {"decomposition": "".join(band)} for band in product("LH", repeat=3)]
    pipeline = RadiomicsPipeline(load_standard=False)
    for number, one in enumerate(filters):
        steps = [{"step": "filter", "params": one}] if one else []
        # The bins start just below the image's lowest value, as ours do; finding it is not timed.
        probe = RadiomicsPipeline(load_standard=False)
        probe.add_config("probe", [*steps, {"step": "extract_features", "params": {"families": ["intensity"]}}])
        lowest = probe.run(scan, region)["probe"].filter(like="minimum_intensity").iloc[0]
        bins = {"method": "FBS", "bin_width": 25.0, "min_val": float(lowest // 25 * 25)}
        families = ["intensity", "glcm", "glrlm", "glszm", "ngldm", "ngtdm", *([] if one else ["morphology"])]
        steps += [
            {"step": "discretise", "params": bins},
            {"step": "extract_features", "params": {"families": families}},
        ]
        pipeline.add_config(str(number), steps)

    def measure():
        found = pipeline.run(scan, region)
        pipeline.clear_log()
        return found

    def shared(found):
        # The peer leaves a few features undefined on a band of one or two grey levels; a failed family is far more.
        if np.isnan(np.concatenate(list(found.values()))).mean() >= 0.01:
            raise RuntimeError("Pictologics failed on a family of features.")
        return [found["0"].filter(regex=f"^{name}").iloc[0] for name in SHARED.values()]

    return measure, shared


def serve(engine):
    """Answer each line of `preset, file` with the least CPU seconds of a short burst, and the shared features."""
    warnings.simplefilter("ignore")
    prepared = None
    for line in sys.stdin:
        if line != prepared:
            preset, path = json.loads(line)
            measure, shared = engine(preset, **np.load(path))
            prepared = line
            measure()
        times = []
        while sum(times) < 0.1 and len(times) < 20:
            start = time.process_time()
            found = measure()
            times.append(time.process_time() - start)
        print(json.dumps([min(times), shared(found)]), flush=True)


def start(python, engine, **variables):
    environment = os.environ | dict.fromkeys(THREAD_LIMITS, "1") | variables
    command = [python, "-B", __file__, "--serve", engine]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def ask(engine, *question):
    print(json.dumps(question), file=engine.stdin, flush=True)
    return json.loads(engine.stdout.readline() or sys.exit(f"{engine.args[0]} stopped; see its message above."))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--ml", nargs="+", type=float, default=[2, 30, 150, 500], help="region volumes")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--serve", choices=["ours", "peer"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve({"ours": ours, "peer": peer}[options.serve])
    kernels = str(Path(tempfile.gettempdir(), "pictologics-kernels"))  # it compiles only what it uses, and keeps it
    all_same = True
    with (
        start(sys.executable, "ours") as first,
        start(options.peer, "peer", PICTOLOGICS_DISABLE_WARMUP="1", NUMBA_CACHE_DIR=kernels) as second,
        tempfile.TemporaryDirectory() as folder,
    ):
        for volume in options.ml:
            np.savez(f"{folder}/{volume}.npz", **crop(volume))
        print("| Preset | mL | Pictologics (ms) | Ours (ms) | Ratio | Same values |\n|---|--:|--:|--:|--:|---|")
        for preset, volume in product(("ct-107", "ct-1130"), options.ml):
            path = f"{folder}/{volume}.npz"
            turns = [[ask(engine, preset, path) for engine in (first, second)] for _ in range(options.repeats)]
            (own, values), (other, reference) = map(min, zip(*turns, strict=True))
            same = np.allclose(values, reference, rtol=1e-6, atol=0)
            all_same &= same
            times = f"{other * 1e3:.1f} | {own * 1e3:.1f} | {other / own:.2f}x"
            print(f"| {preset} | {volume:g} | {times} | {'yes' if same else 'NO'} |", flush=True)
    return 0 if all_same else 1


if __name__ == "__main__":
    sys.exit(main())
