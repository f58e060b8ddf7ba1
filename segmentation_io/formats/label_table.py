"""The names that TotalSegmentator gives a NIfTI file's labels: Caret's XML table, in a header extension."""

from collections.abc import Iterable
from xml.etree import ElementTree

from segmentation_io.labels import Segment

TABLE_START = b"<LabelTable"


def named_segments(extensions: Iterable[bytes]) -> tuple[Segment, ...]:
    """Every label that the table lists, drawn or not. A damaged table lists none, and numbers can still be chosen."""
    for content in extensions:
        if TABLE_START in content:
            try:
                labels = ElementTree.fromstring(content.strip(b"\0 \r\n")).iterfind(".//LabelTable/Label")
                return tuple(Segment(int(label.attrib["Key"]), (label.text or "").strip()) for label in labels)
            except ElementTree.ParseError, LookupError, ValueError:
                continue
    return ()
