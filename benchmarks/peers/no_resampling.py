"""LoG and wavelets without resampling, as is PyRadiomics' default, beside PyRadiomics: files in and features out.

python benchmarks/peers/no_resampling.py [--slices 80] [--ml 2 30]      one thread; needs the extra `pyradiomics`
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import radiomics.featureextractor
import SimpleITK as sitk
from cpu_time import least_seconds

from radiomics_pipeline.features import Parameters, extract_features
from radiomics_pipeline.files import read_settings
from segmentation_io import MaskSource, read_case

sys.path.append(str(Path(__file__).resolve().parents[1] / "speed"))
from synthetic_scans import write_case

SCAN_LENGTH_MM = 400


def ours(image, mask, parameters):
    case = read_case(image, [MaskSource(mask)], margin=parameters.margin)
    return extract_features(case.volume, case.regions[0], parameters)


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--slices", type=int, default=80)
    parser.add_argument("--ml", nargs="+", type=float, default=[2, 30], help="region volumes")
    options = parser.parse_args()
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    radiomics.setVerbosity(60)
    settings = read_settings("ct-1130", "params")
    del settings["setting"]["resampledPixelSpacing"]
    parameters = Parameters.from_mapping(settings)
    settings["setting"]["additionalInfo"] = False  # its diagnostics are work that ours does not do
    extractor = radiomics.featureextractor.RadiomicsFeatureExtractor(settings)
    print("| Synthetic scan | PyRadiomics (s) | Ours (s) | Ratio |\n|---|--:|--:|--:|")
    for volume in options.ml:
        case = write_case(folder, slices=options.slices, thickness=SCAN_LENGTH_MM / options.slices, millilitres=volume)
        [own], [found] = least_seconds(partial(ours, *case, parameters), repeats=5)
        [theirs], [expected] = least_seconds(partial(extractor.execute, *map(str, case)), repeats=1)
        np.testing.assert_allclose([found[name] for name in expected], list(expected.values()), rtol=1e-5, atol=1e-8)
        print(f"| {options.slices} slices, {volume:g} mL | {theirs:.1f} | {own:.3f} | {theirs / own:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
