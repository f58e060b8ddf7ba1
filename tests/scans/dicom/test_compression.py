import io

import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate
from scans.exports import ct, write, write_all
from scans.phantom import IMAGE, assert_is_phantom, read
from scipy.ndimage import gaussian_filter

from segmentation_io import ScanError, read_case
from segmentation_io.dicom.compression.loss import stream_is_lossy
from segmentation_io.dicom.pixels import decode

STORED = (IMAGE + 1024).astype(np.uint16)


def pillow(plane, **options):
    stream = io.BytesIO()
    Image.fromarray(plane).save(stream, "JPEG2000", **{"no_jp2": True, "num_resolutions": 3} | options)
    return stream.getvalue()


def point_transformed(plane):
    stream = bytearray(imagecodecs.jpeg8_encode(plane >> 1, lossless=True, bitspersample=16))
    stream[stream.index(b"\xff\xda") + 9] = 1
    return bytes(stream)


def compressed(syntax, encode, stored=STORED, **values):
    slices = ct(stored, **{"RescaleIntercept": -1024} | values)
    for dataset, plane in zip(slices, stored, strict=True):
        dataset.add_new("PixelData", "OB", encapsulate([encode(plane)]))
        dataset.file_meta.TransferSyntaxUID = syntax
    return slices


def body(shape=(70, 150)):
    """Synthetic Hounsfield units: air, tissue and bone, with noise."""
    rng = np.random.default_rng(1)
    smooth = gaussian_filter(rng.normal(size=shape), 6)
    return np.rint(np.interp(smooth, [smooth.min(), smooth.max()], [-950, 1900]) + rng.normal(0, 10, shape)).astype(int)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEG2000, lambda plane: pillow(plane, irreversible=True)),
        (uid.JPEG2000, lambda plane: pillow(plane, quality_layers=[3])),
        (uid.JPEG2000Lossless, lambda plane: pillow(plane, quality_layers=[3], no_jp2=False)),
        (uid.JPEGLSNearLossless, lambda plane: imagecodecs.jpegls_encode(plane, level=1)),
        (uid.JPEGLSLossless, lambda plane: imagecodecs.jpegls_encode(plane, level=3)),
        (uid.JPEGLosslessSV1, point_transformed),
        (uid.JPEGLossless, lambda plane: imagecodecs.jpeg8_encode(plane, level=95, bitspersample=12)),
    ],
)
def test_a_lossy_stream_is_refused_without_any_flag(tmp_path, syntax, encode):
    with pytest.raises(ScanError, match="lossy compression"):
        read(tmp_path, write_all(compressed(syntax, encode), tmp_path / "ct"))


@pytest.mark.parametrize(
    ("syntax", "encode", "method"),
    [
        (uid.JPEG2000, pillow, "ISO_15444_1"),
        (uid.JPEG2000, lambda plane: pillow(plane, quality_layers=[8, 3, 0], no_jp2=False), "ISO_15444_1"),
        (uid.HTJ2K, lambda plane: imagecodecs.htj2k_encode(plane, reversible=True), "ISO_15444_15"),
        (uid.JPEGLSNearLossless, imagecodecs.jpegls_encode, "ISO_14495_1"),
        (uid.JPEGLossless, lambda plane: imagecodecs.jpeg8_encode(plane, lossless=True, bitspersample=16), ""),
    ],
)
def test_a_lossless_stream_is_read_under_any_syntax(tmp_path, syntax, encode, method):
    slices = compressed(syntax, encode, LossyImageCompressionRatio=2.6, LossyImageCompressionMethod=method)
    assert_is_phantom(read(tmp_path, write_all(slices, tmp_path / "ct")))


@pytest.mark.parametrize("progression", ["LRCP", "RLCP", "RPCL", "CPRL"])
@pytest.mark.parametrize("layout", [{}, {"codeblock_size": (16, 8)}, {"tile_size": (64, 64)}, {"num_resolutions": 6}])
def test_a_reversible_stream_is_lossy_just_where_it_changes_pixels(progression, layout):
    plane = (body() + 1024).astype(np.uint16)
    found, whole = [], imagecodecs.jpeg2k_decode(pillow(plane, **layout))
    for layers in ([0], [1.1], [20, 5, 0], [3], [20, 5], [30]):
        stream = pillow(plane, progression=progression, quality_layers=layers, **layout)
        found.append(stream_is_lossy(stream))
        assert found[-1] == (imagecodecs.jpeg2k_decode(stream) != whole).any()
    assert set(found) == {True, False}


@pytest.mark.parametrize(
    ("values", "lossy"),
    [
        ({"LossyImageCompressionRatio": 10}, True),
        ({"LossyImageCompressionRatio": [12, 2]}, True),
        ({"LossyImageCompressionMethod": "ISO_15444_1", "LossyImageCompressionRatio": 3}, True),
        ({"DerivationDescription": "JPEG 2000 irreversible compression"}, True),
        ({"DerivationDescription": "Lossy compression with JPEG"}, True),
        ({"LossyImageCompressionRatio": 2.7}, False),
        ({"LossyImageCompressionMethod": "ISO_15444_1", "LossyImageCompressionRatio": 1}, False),
        ({"LossyImageCompressionMethod": "ISO_15444_1", "LossyImageCompression": "00"}, False),
        ({"DerivationDescription": "Lossless JPEG compression (non-lossy), compression ratio 2.7"}, False),
    ],
)
def test_traces_of_earlier_compression(tmp_path, values, lossy):
    folder = write_all(ct(**values), tmp_path / "ct")
    if lossy:
        with pytest.raises(ScanError, match="lossy compression"):
            read(tmp_path, folder)
    else:
        assert_is_phantom(read(tmp_path, folder))


def test_an_unflagged_lossy_copy_gives_way_to_the_original(tmp_path):
    originals = ct(STORED, RescaleIntercept=-1024, SeriesInstanceUID="1.9")
    copies = compressed(uid.JPEG2000, lambda plane: pillow(plane, quality_layers=[4]), SeriesInstanceUID="1.9")
    for original, copy in zip(originals, copies, strict=True):
        copy.SOPInstanceUID = original.SOPInstanceUID
    assert_is_phantom(read(tmp_path, write_all(copies + originals, tmp_path / "ct")))


def test_real_lossy_files_stripped_of_their_tags(data, tmp_path):
    for path in (data / "scans/dicom-encodings/cornerstone").glob("*.4.[89]1.dcm"):
        dataset = pydicom.dcmread(path)
        del dataset.LossyImageCompression, dataset.LossyImageCompressionRatio, dataset.DerivationDescription
        with pytest.raises(ScanError, match="lossy compression"):
            read_case(write(dataset, tmp_path / path.name), [])
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("codec", "stream_bits", "stream_signed", "stored_bits", "signed", "offset"),
    [
        ("jpeg2k", 13, False, 13, True, 0),
        ("jpeg2k", 13, False, 16, True, 0),
        ("jpeg2k", 12, False, 16, True, 1024),
        ("jpeg2k", 16, False, 12, True, 0),
        ("jpeg2k", 16, False, 16, True, 0),
        ("jpeg2k", 13, True, 16, True, 0),
        ("jpeg2k", 16, True, 16, False, 0),
        ("jpeg2k", 16, True, 12, True, 1024),
        ("jpeg2k", 12, True, 12, False, 1024),
        ("jpeg2k", 16, False, 12, False, 3000),
        ("jpeg8", 13, False, 16, True, 0),
        ("jpeg8", 12, False, 12, True, 0),
        ("jpeg8", 16, False, 12, True, 0),
    ],
)
def test_stream_and_header_may_differ_in_sign_and_depth(codec, stream_bits, stream_signed, stored_bits, signed, offset):
    meant = body() + offset
    bits = meant % 2**stream_bits
    if stream_signed:
        bits = np.where(bits < 2 ** (stream_bits - 1), bits, bits - 2**stream_bits)
    options = {"lossless": True} if codec == "jpeg8" else {"codecformat": "j2k", "reversible": True}
    encode = getattr(imagecodecs, f"{codec}_encode")
    (dataset,) = compressed(
        uid.JPEGLossless if codec == "jpeg8" else uid.JPEG2000Lossless,
        lambda plane: encode(plane, bitspersample=stream_bits, **options),
        bits.astype(np.int16 if stream_signed else np.uint16)[None],
        BitsStored=stored_bits,
        PixelRepresentation=int(signed),
    )
    np.testing.assert_array_equal(decode(dataset, 0), meant)


@pytest.mark.parametrize("stored_bits", [13, 16])
def test_a_real_13_bit_unsigned_stream_under_a_signed_header(stored_bits):
    dataset = pydicom.dcmread(get_testdata_file("J2K_pixelrep_mismatch.dcm", download=False))
    expected = dataset.pixel_array
    dataset.BitsStored = stored_bits
    assert expected.min() == -2000
    np.testing.assert_array_equal(decode(dataset, 0), expected)
