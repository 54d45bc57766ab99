"""A folder with everything that the study downloads, for machines without a connection."""

import os
import shutil
from pathlib import Path

from tcm_lib.core.files import replacing
from tcm_lib.data.download import mirror
from tcm_lib.data.encoder import DEFAULT_ENCODER, NOTICE, encoder_folder, mirrored_name
from tcm_lib.data.sources import fetch, notice, registry


def gather(folder: Path) -> None:
    """Fill or repair `folder`. Finished downloads are cached, so a second try resumes."""
    if (source := mirror()) and source.resolve() == folder.resolve():
        del os.environ["TCM_DATA_MIRROR"]  # a mirror cannot be filled from itself
        try:
            return gather(folder)
        finally:
            os.environ["TCM_DATA_MIRROR"] = str(source)
    for name, about in registry().items():
        for entry in about["files"]:
            with replacing(folder / name / entry["file"]) as draft:
                shutil.copyfile(fetch(name, entry["file"]), draft)
    terms = [*map(notice, registry()), NOTICE]
    (folder / "TERMS.txt").write_text("\n\n".join(terms) + "\n", encoding="utf-8")
    with replacing(folder / mirrored_name(DEFAULT_ENCODER)) as draft:
        shutil.copytree(encoder_folder(DEFAULT_ENCODER), draft)
    return None
