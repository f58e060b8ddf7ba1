"""The stored values of one frame, in any lossless transfer syntax."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import pixel_array

from segmentation_io.dicom.files import number, text

ALWAYS_LOSSY = {f"1.2.840.10008.1.2.4.{process}" for process in (*range(50, 57), *range(59, 65))}
END_OF_IMAGE = b"\xff\xd9"  # the same in JPEG, JPEG-LS and JPEG 2000
PIXEL_FORMAT = ("Rows", "Columns", "SamplesPerPixel", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation")


def is_lossy(dataset: Dataset) -> bool:
    flagged = text(dataset, "LossyImageCompression") == "01"
    return flagged or text(dataset.file_meta, "TransferSyntaxUID") in ALWAYS_LOSSY


def decode(dataset: Dataset, frame: int) -> NDArray[Any]:
    syntax = dataset.file_meta.TransferSyntaxUID
    shape = dataset.Rows, dataset.Columns
    if syntax.startswith("1.2.840.10008.1.2.4."):
        return _decode_jpeg(dataset, frame).reshape(shape)
    if dataset.BitsAllocated == 1 and not syntax.is_encapsulated:
        size = shape[0] * shape[1]
        first, skip = divmod(frame * size, 8)  # frames follow one another without padding to whole bytes
        packed = np.frombuffer(dataset.PixelData, np.uint8, (skip + size + 7) // 8, first)
        return np.unpackbits(packed, bitorder="little")[skip : skip + size].reshape(shape)
    return pixel_array(dataset, index=frame).reshape(shape)


def _decode_jpeg(dataset: Dataset, frame: int) -> NDArray[Any]:
    """SimpleITK has all the JPEG decoders but reads only files, so it gets one that holds this frame alone."""
    import SimpleITK as sitk

    stream = get_frame(dataset.PixelData, frame, number_of_frames=int(number(dataset, "NumberOfFrames", 1)))
    if END_OF_IMAGE not in stream.rstrip(b"\0")[-8:]:
        raise EOFError  # the decoders would fill in the rest
    bare = Dataset()
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
    bare.SOPClassUID, bare.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2"
    bare.PhotometricInterpretation = "MONOCHROME2"
    for keyword in PIXEL_FORMAT:
        setattr(bare, keyword, dataset[keyword].value)
    if bare.BitsAllocated == 1:
        bare.BitsAllocated, bare.BitsStored, bare.HighBit = 8, 8, 7
    bare.add_new("PixelData", "OB", encapsulate([stream]))
    with tempfile.TemporaryDirectory(dir=_ascii_scratch()) as folder:
        path = Path(folder) / "frame.dcm"
        bare.save_as(path, enforce_file_format=True)
        return sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO"))


def _ascii_scratch() -> str:
    """On Windows SimpleITK opens only ASCII paths, and the usual temporary folder holds the user's name."""
    usual = tempfile.gettempdir()
    return usual if usual.isascii() else os.environ.get("PUBLIC", usual)
