"""Writing files so that a failure leaves the old ones whole."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory


def replace_files(folder: Path, texts: Mapping[str, str]) -> None:
    """Write each text under its name. No file is replaced until all are written in full."""
    folder.mkdir(parents=True, exist_ok=True)
    # A rename is atomic only within one file system, so the drafts stay in the same folder.
    with TemporaryDirectory(dir=folder, prefix=".rootn-") as drafts:
        for name, text in texts.items():
            # Exception messages and file names can hold lone surrogates, which UTF-8 cannot.
            Path(drafts, name).write_bytes(text.encode(errors="backslashreplace"))
        for name in texts:
            Path(drafts, name).replace(folder / name)
