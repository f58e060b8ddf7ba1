"""Whether a file is a quality page that we wrote, told without loading what measures scans."""

import re
from pathlib import Path

from radiomics_pipeline.runtime.outputs.single import opening_text


def is_quality_page(path: Path) -> bool:
    """Tell by its opening lines."""
    return bool(re.search("default-src 'none'.*\n<title>Mask check<", opening_text(path)))
