"""Where the pretrained text encoder is: a folder, the mirror, or the Hugging Face hub."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from tcm_lib.core.errors import InputError
from tcm_lib.data.download import (
    CONNECT_SECONDS,
    OFFLINE_ADVICE,
    failure,
    mirror,
    retried,
    show_once,
)

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
NOTICE = f"Text encoder '{DEFAULT_ENCODER}': Reimers and Gurevych. Terms: Apache-2.0."
FILES = ["*.json", "*.model", "*.txt", "*model.safetensors"]
WEIGHTS = "model.safetensors"
DEFAULT_PARTS = [  # what the default encoder reads beside its weights
    "1_Pooling/config.json",
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
]
ADVICE = (
    f"{OFFLINE_ADVICE} Where huggingface.co is blocked, set HF_ENDPOINT to a mirror of it. "
    "Or set encoder='ngrams', which needs no download."
)


def mirrored_name(encoder: str) -> Path:
    return Path("encoders", encoder.replace("/", "--"))


def encoder_folder(encoder: str) -> Path:
    """The encoder's files. The default is pinned to one revision and downloaded once."""
    if Path(encoder).is_dir():
        return Path(encoder)
    if (folder := mirror()) and (folder / mirrored_name(encoder)).is_dir():
        return folder / mirrored_name(encoder)
    folder = _from_hub(encoder)
    if encoder == DEFAULT_ENCODER:
        show_once("encoder", NOTICE)
    return folder


def encoder_identity(encoder: str) -> str | Path:
    """What stands for the encoder in a cache key: its pinned revision, or else its files."""
    return DEFAULT_REVISION if encoder == DEFAULT_ENCODER else encoder_folder(encoder)


@cache
def _from_hub(encoder: str) -> Path:
    revision = DEFAULT_REVISION if encoder == DEFAULT_ENCODER else None
    if revision and (folder := _whole_copy(encoder, revision)):
        return folder
    try:
        folder = retried(lambda: _download(encoder, revision))
    except Exception as error:  # each release of the hub's client raises another library's errors
        if folder := _whole_copy(encoder, revision):
            return folder
        advice = ADVICE if revision else f"No folder has that name: check the spelling. {ADVICE}"
        raise failure(f"get the text encoder '{encoder}'", error, advice) from None
    if not folder:
        raise InputError(
            f"The text encoder '{encoder}' has no {WEIGHTS}. Choose another, or download it "
            "yourself and give its folder."
        )
    return folder


def _download(encoder: str, revision: str | None) -> Path | None:
    """The weights come last, so a folder that has them is whole."""
    from huggingface_hub import hf_hub_download, logging, model_info
    from huggingface_hub.utils import disable_progress_bars, filter_repo_objects

    logging.set_verbosity_error()  # it would report every attempt of its own
    disable_progress_bars()
    listed = model_info(encoder, revision=revision, timeout=CONNECT_SECONDS).siblings or []
    if WEIGHTS not in (names := [file.rfilename for file in listed]):
        return None
    for name in filter_repo_objects(names, allow_patterns=FILES, ignore_patterns=WEIGHTS):
        hf_hub_download(encoder, name, revision=revision)
    return Path(hf_hub_download(encoder, WEIGHTS, revision=revision)).parent


def _whole_copy(encoder: str, revision: str | None) -> Path | None:
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        found = snapshot_download(
            encoder, revision=revision, allow_patterns=FILES, local_files_only=True
        )
        needed = [WEIGHTS, *DEFAULT_PARTS] if revision else [WEIGHTS]
        if all(Path(found, name).is_file() for name in needed):
            return Path(found)
    return None
