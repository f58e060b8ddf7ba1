"""How far a compressed table may unfold. A file of a few kilobytes can claim more than any memory holds."""

from radiomics_pipeline.runtime.errors import InputError

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 100_000_000


def check_unpacked_size(name: str, size: int) -> None:
    """Refuse a compressed file that unpacks to too many bytes. `name` is for the message."""
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to over {MAX_UNPACKED_BYTES // 2**20:,} MB. If it is truly so large, give it as plain CSV."
        )


def check_cell_count(name: str, rows: int, columns: int) -> None:
    """Refuse a table that holds too many cells. `name` is for the message."""
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} holds over {MAX_CELLS:,} cells. If it is truly so large, give it as plain CSV.")
