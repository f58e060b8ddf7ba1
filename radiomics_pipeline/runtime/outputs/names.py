"""Users' text as the names of files and folders, on any system."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence


def safe_names(texts: Sequence[str]) -> list[str]:
    """A text that is unfit for a file name, or differs from another only in letter case, gains a digest."""
    folded = Counter(text.casefold() for text in texts)
    return [text if _is_fit(text) and folded[text.casefold()] == 1 else with_digest(text) for text in texts]


def with_digest(text: str) -> str:
    """What is safe of a text, and a digest of all of it."""
    safe = re.sub(r"[^\w-]", "_", text)[:60]
    return f"{safe.lstrip('-')}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def _is_fit(text: str) -> bool:
    return bool(re.fullmatch(r"[\w-]{0,60}", text)) and not re.fullmatch(r"(?i)con|prn|aux|nul|(?:com|lpt)\d|-.*", text)
