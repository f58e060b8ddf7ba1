"""What the batch relies on, for every registered source and for a toy one."""

import pickle

import numpy as np
import pytest
from features.tiny_network import UNSEEN, save_tiny_network
from features.toy_source import Surroundings

from radiomics_pipeline import InputError
from radiomics_pipeline.batch.measure.windows import around
from radiomics_pipeline.features.sources.deep.source import deep_settings
from radiomics_pipeline.features.sources.engine import RadiomicsEngine
from radiomics_pipeline.features.sources.registry import SOURCES
from segmentation_io import Region, Volume

ALL = SOURCES | {"toy": Surroundings}
# For each source, two settings that give different values. An engine takes those of "builtin".
EXAMPLES = {
    "builtin": [{"setting": {"binWidth": width, "resampledPixelSpacing": [1, 1, 1]}} for width in (10, 25)],
    "deep": [UNSEEN],  # those that measure are made with their networks, in `pair`
    "toy": [{"voxels": 2}, {"voxels": 3}],
}
SCAN = Volume(
    np.random.default_rng(0).integers(-100, 200, (12, 90, 90), dtype=np.int16), (0, 0, 0), (12, 90, 90), (2, 0.9, 0.9)
)
REGION = Region(np.random.default_rng(1).random((4, 7, 8)) < 0.9, (4, 41, 40))


def examples(name):
    if name == "slice":
        return [ALL[name].beside(engine, {}) for engine in examples("builtin")]
    if name == "habitats":
        return [ALL[name].beside(engine, {"count": 2}) for engine in examples("builtin")]
    return [ALL[name](own) for own in EXAMPLES["builtin" if issubclass(ALL[name], RadiomicsEngine) else name]]


@pytest.fixture(params=[pytest.param(name, marks=[pytest.mark.slow] if name == "deep" else []) for name in ALL])
def pair(request, tmp_path, monkeypatch):
    if request.param == "deep":
        request.getfixturevalue("timm")
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
        return [ALL["deep"](deep_settings(str(save_tiny_network(tmp_path / str(seed), seed)))) for seed in (0, 1)]
    if request.param == "pyradiomics":
        request.getfixturevalue("pyradiomics")
    sources = examples(request.param)
    sources[0].check_installed()
    return sources


def test_it_measures_its_columns_and_leaves_the_scan_alone(pair):
    source, voxels, inside = pair[0], SCAN.voxels.copy(), REGION.inside.copy()
    found = source.measure(SCAN, REGION)
    assert found and found.keys() == source.columns().keys() and np.isfinite(list(found.values())).all()
    assert all(origin.source and not origin.region for origin in source.columns().values())
    assert np.array_equal(voxels, SCAN.voxels) and np.array_equal(inside, REGION.inside)
    for name, origin in source.columns().items():
        if origin.volume:
            assert found[name] == pytest.approx(inside.sum() * np.prod(SCAN.spacing), rel=0.3)


def test_its_margin_is_enough(pair):
    source = pair[0]
    window = around(SCAN, REGION, source.margin(SCAN.spacing))
    assert source.measure(window, REGION) == pytest.approx(source.measure(SCAN, REGION), rel=1e-9)


def test_a_workers_copy_is_the_same(pair):
    copy = pickle.loads(pickle.dumps(pair[0]))
    assert (copy.fingerprint(), copy.measure(SCAN, REGION)) == (pair[0].fingerprint(), pair[0].measure(SCAN, REGION))


def test_other_values_have_another_fingerprint(pair):
    one, other = pair
    assert one.measure(SCAN, REGION) != other.measure(SCAN, REGION) and one.fingerprint() != other.fingerprint()


def test_no_two_sources_share_a_fingerprint():
    assert len({examples(name)[0].fingerprint() for name in ALL}) == len(ALL)


def test_an_engine_refuses_bad_settings_when_it_is_built():
    with pytest.raises(InputError, match="binWidth cannot be 0"):
        SOURCES["builtin"]({"setting": {"binWidth": 0}})
