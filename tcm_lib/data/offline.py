"""A folder with everything that the study downloads, for machines without a connection."""

import os
from pathlib import Path

from tcm_lib.core.files import check_folder
from tcm_lib.core.ownership import ResultFolder, files_in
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
    check_folder(folder)
    gathered = ResultFolder(folder)
    for name, about in registry().items():
        files = {f"{name}/{entry['file']}": fetch(name, entry["file"]) for entry in about["files"]}
        gathered.deliver({"data": files})
    with gathered.adding("data") as draft:
        terms = [*map(notice, registry()), NOTICE]
        (draft / "TERMS.txt").write_text("\n\n".join(terms) + "\n", encoding="utf-8")
    place, files = mirrored_name(DEFAULT_ENCODER), files_in(encoder_folder(DEFAULT_ENCODER))
    files = {(place / name).as_posix(): path for name, path in files.items()}
    return gathered.deliver({"encoder": files}, superseded=["encoder"])
