"""The phantom as DICOM files."""

import highdicom as hd
import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.sr.codedict import codes
from scans.phantom import IMAGE, ORIGIN, SPACING

IDENTITY = {"PatientName": "Secret^Sam", "PatientID": "MRN4711", "StudyDate": "20190304", "InstitutionName": "Secret"}
STEPS = np.diag(SPACING)  # rows are the moves along x, y and z


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return dataset


def instance(storage, **values):
    dataset = item(**IDENTITY, SOPClassUID=storage, SOPInstanceUID=uid.generate_uid(), StudyInstanceUID="1.2.3")
    dataset.update(values)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def decimals(values):
    return np.round(np.ravel(values), 6).tolist()


def ct(image=IMAGE, *, steps=STEPS, levels=None, **values):
    """One dataset for each slice; `levels` are their positions in steps."""
    series, sizes, slices = uid.generate_uid(), np.linalg.norm(steps, axis=1), []
    for index, plane in enumerate(image):
        dataset = instance(
            uid.CTImageStorage, Modality="CT", SeriesInstanceUID=series, FrameOfReferenceUID="1.2.4", SeriesNumber=3,
            SeriesDescription="Venous", InstanceNumber=index + 1, PatientBirthDate="", PatientSex="O", StudyID="1",
            StudyTime="12", AccessionNumber="1", SliceThickness=2.5, RescaleSlope=1, RescaleIntercept=0,
            ImagePositionPatient=decimals(ORIGIN + steps[2] * (index if levels is None else levels[index])),
            ImageOrientationPatient=decimals(steps[:2] / sizes[:2, None]), PixelSpacing=decimals(sizes[1::-1]),
        )  # fmt: skip
        dataset.set_pixel_data(plane, "MONOCHROME2", 16, generate_instance_uid=False)
        dataset.update(values)
        slices.append(dataset)
    return slices


def enhanced(image=IMAGE, *, shared=None, **values):
    """One multi-frame file; `shared` maps further functional groups to their values."""
    slices = ct(image)
    dataset = instance(uid.EnhancedCTImageStorage, Modality="CT", SeriesInstanceUID="1.9", SeriesNumber=3, **values)
    groups = {
        "PlaneOrientationSequence": {"ImageOrientationPatient": slices[0].ImageOrientationPatient},
        "PixelMeasuresSequence": {"PixelSpacing": slices[0].PixelSpacing, "SliceThickness": 2.5},
        "PixelValueTransformationSequence": {"RescaleSlope": 1, "RescaleIntercept": 0, "RescaleType": "HU"},
    } | (shared or {})
    dataset.SharedFunctionalGroupsSequence = [item(**{name: [item(**held)] for name, held in groups.items()})]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=[item(ImagePositionPatient=one.ImagePositionPatient)]) for one in slices
    ]
    dataset.set_pixel_data(image, "MONOCHROME2", 16, generate_instance_uid=False)
    return dataset


def write(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_all(slices, folder):
    for index, dataset in enumerate(slices):
        write(dataset, folder / f"{index:03}")
    return folder


def rectangle(x, y):
    """The outline of the voxels in two ranges."""
    return np.subtract([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], 0.5)


def outlines(mask):
    """A rectangle for each run of voxels in a row."""
    found = []
    for z, y in np.argwhere(mask.any(axis=2)):
        ends = np.flatnonzero(np.diff(np.pad(mask[z, y].astype(int), 1))).reshape(-1, 2)
        found += [(z, rectangle(x, (y, y + 1))) for x in ends]
    return found


def rtstruct(rois, *, steps=STEPS, kind="CLOSED_PLANAR", frame="1.2.4", series=None, **values):
    """`rois` maps names to lists of a level and a polygon [x, y], in voxels."""
    dataset = instance(uid.RTStructureSetStorage, Modality="RTSTRUCT", **values)
    dataset.StructureSetROISequence, dataset.ROIContourSequence = [], []
    for number, (name, polygons) in enumerate(rois.items(), 1):
        points = [np.c_[polygon, np.full(len(polygon), z)] @ steps + ORIGIN for z, polygon in polygons]
        contours = [item(ContourGeometricType=kind, ContourData=decimals(one)) for one in points]
        dataset.StructureSetROISequence.append(
            item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
        )
        dataset.ROIContourSequence.insert(0, item(ReferencedROINumber=number, ContourSequence=contours))
    if series:
        study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series)])
        dataset.ReferencedFrameOfReferenceSequence = [
            item(FrameOfReferenceUID=frame, RTReferencedStudySequence=[study])
        ]
    return dataset


def seg(slices, masks, kind="BINARY", **options):
    segments = [
        hd.seg.SegmentDescription(number, name, codes.SCT.Tissue, codes.SCT.Neoplasm, "MANUAL")
        for number, name in enumerate(masks, 1)
    ]
    pixels = np.stack(list(masks.values()), -1)
    return hd.seg.Segmentation(slices, pixels, kind, segments, "1.2.5", 9, "1.2.6", 1, "a", "b", "1", "1", **options)
