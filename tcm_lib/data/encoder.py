"""Where the pretrained text encoder is: a folder, the mirror, or the Hugging Face hub."""

from pathlib import Path

from tcm_lib.core.errors import InputError
from tcm_lib.data.download import OFFLINE_ADVICE, mirror, show_once

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
NOTICE = f"Text encoder '{DEFAULT_ENCODER}': Reimers and Gurevych. Terms: Apache-2.0."
FILES = ["*.json", "*.model", "*.txt", "*model.safetensors"]


def mirrored_name(encoder: str) -> Path:
    return Path("encoders", encoder.replace("/", "--"))


def encoder_folder(encoder: str) -> Path:
    """The encoder's files. The default is pinned to one revision and downloaded once."""
    if Path(encoder).is_dir():
        return Path(encoder)
    if (folder := mirror()) and (folder / mirrored_name(encoder)).is_dir():
        return folder / mirrored_name(encoder)
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    revision = DEFAULT_REVISION if encoder == DEFAULT_ENCODER else None
    try:
        with disable_progress_bars():
            path = Path(snapshot_download(encoder, revision=revision, allow_patterns=FILES))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not get the text encoder '{encoder}' ({type(error).__name__}). "
            f"{OFFLINE_ADVICE} Or set encoder='ngrams', which needs no download."
        ) from None
    if revision:
        show_once("encoder", NOTICE)
    return path


def encoder_identity(encoder: str) -> str | Path:
    """What stands for the encoder in a cache key: its pinned revision, or else its files."""
    return DEFAULT_REVISION if encoder == DEFAULT_ENCODER else encoder_folder(encoder)
