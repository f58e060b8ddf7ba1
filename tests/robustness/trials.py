"""The child process: `python -m robustness.trials FOLDER FIRST_SEED LAST_SEED NAME...` prints each fault.

A trial's name goes to stderr before it starts, so that the last line there tells what hung or crashed.
"""

import faulthandler
import random
import sys
import traceback
from pathlib import Path

from robustness.oversized import OVERSIZED
from robustness.samples import MEASURED, SAMPLES

from radiomics_pipeline import InputError
from segmentation_io import ScanError

SECONDS_A_TRIAL = 30
MEMORY_BYTES = 3 * 2**30


def attempt(name, read, folder):
    """What was read, or the refusal. Anything else is printed as a fault, and gives None."""
    print(name, file=sys.stderr, flush=True)
    before, result = set(folder.rglob("*")), None
    faulthandler.dump_traceback_later(SECONDS_A_TRIAL, exit=True)
    try:
        result = read()
    except (InputError, ScanError) as refusal:
        result = refusal
    except BaseException as error:  # a panic in a Rust library is no Exception
        place = traceback.extract_tb(error.__traceback__)[-1]
        print(f"{name}: {error!r:.200} at {Path(place.filename).name}:{place.lineno}", flush=True)
    faulthandler.cancel_dump_traceback_later()
    if written := set(folder.rglob("*")) - before:
        print(f"{name}: wrote {written}", flush=True)
    return result


def corrupt(name, seeds, folder, inputs):
    sample = (SAMPLES | MEASURED)[name](inputs)
    content, clean = sample.path.read_bytes(), sample.read()
    corruptions = [*sample.checked, *sample.unchecked]
    for seed in seeds:
        corruption = corruptions[seed % len(corruptions)]
        sample.path.write_bytes(corruption(content, random.Random(f"{name} {seed}")))
        trial = f"{name}, seed {seed}, {corruption.__name__}"
        result = attempt(trial, sample.read, folder)
        if corruption in sample.checked and not isinstance(result, Exception | None) and result != clean:
            print(f"{trial}: read without complaint, but differs from the clean file", flush=True)


def overload(name, folder, inputs):
    read, finding = OVERSIZED[name](inputs)
    result = attempt(name, read, folder)
    if not isinstance(result, Exception) or finding not in str(result):
        print(f"{name}: expected a refusal that says {finding!r}, and got {result!r:.300}", flush=True)


def main(folder, first, last, *names):
    if sys.platform == "linux":  # other systems do not enforce it
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for name in names:
        inputs = Path(folder, name, "deep", "inputs")  # a member named ../../x would land where it is looked for
        inputs.mkdir(parents=True)
        if name in OVERSIZED:
            overload(name, inputs.parents[1], inputs)
        else:
            corrupt(name, range(int(first), int(last)), inputs.parents[1], inputs)


if __name__ == "__main__":
    main(*sys.argv[1:])
