"""Sentence-BERT symptom vectors, fine-tuned so that synonyms lie together."""

import os
import warnings
from typing import Any

os.environ.setdefault("USE_TF", "0")  # Transformers 4 would fail on finding Keras 3

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging

from tcm_lib.core.batches import shuffled
from tcm_lib.core.cache import cached
from tcm_lib.core.device import ENCODER, chosen_device, found_device, note_use
from tcm_lib.core.errors import InputError
from tcm_lib.core.progress import progress
from tcm_lib.core.torch_device import torch_device
from tcm_lib.data.encoder import encoder_folder, encoder_identity
from tcm_lib.embeddings.synonyms import Group, synonym_groups

EPOCHS, GROUPS_PER_BATCH, LEARNING_RATE, TEMPERATURE = 3, 24, 2e-4, 0.07
NAMES_PER_GROUP = 4  # drawn afresh each epoch, so that a long group does not fill its batch


def sbert_vectors(names: list[str], encoder: str, fine_tuned: bool) -> np.ndarray:
    """A unit vector per name. Fine-tuning runs once, on the training groups, and is cached."""
    identity = encoder_identity(encoder)
    model = load_encoder(encoder)
    if fine_tuned:
        weights = cached(_tuned_weights, encoder, identity, synonym_groups("train"))
        model.load_state_dict({k: torch.from_numpy(v) for k, v in weights.items()}, strict=False)
    return model.encode(names, batch_size=128, normalize_embeddings=True, show_progress_bar=False)


def load_encoder(encoder: str) -> SentenceTransformer:
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    folder = encoder_folder(encoder)
    device = found_device(ENCODER)
    note_use({ENCODER: device})
    if device == "cpu" and chosen_device() == "gpu":
        warnings.warn("PyTorch finds no GPU, so the text encoder runs on the CPU.", stacklevel=1)
    try:
        return SentenceTransformer(str(folder), device=str(torch_device()), local_files_only=True)
    except Exception as error:  # its loaders raise many kinds
        cause = str(error).splitlines()[0][:120]
        raise InputError(f"The text encoder in {folder} cannot be opened: {cause}") from None


def contrastive_loss(vectors: torch.Tensor, group_of: torch.Tensor) -> torch.Tensor:
    """Each text should pick its own group's texts out of the batch (Khosla et al., 2020)."""
    unit = torch.nn.functional.normalize(vectors)
    itself = torch.eye(len(unit), dtype=torch.bool, device=unit.device)
    choices = (unit @ unit.T / TEMPERATURE).masked_fill(itself, -1e4).log_softmax(dim=1)
    partners = (group_of[:, None] == group_of) & ~itself
    return -((choices * partners).sum(dim=1) / partners.sum(dim=1)).mean()


def fine_tune(model: SentenceTransformer, groups: list[Group], epochs: int = EPOCHS) -> None:
    """Train on synonyms and descriptions. The word table, most of the model, stays frozen."""
    transformer: Any = model[0]
    transformer.auto_model.get_input_embeddings().requires_grad_(False)
    rng = np.random.default_rng(0)
    batches = [b for _ in range(epochs) for b in shuffled(len(groups), GROUPS_PER_BATCH, rng)]
    optimizer = torch.optim.AdamW(_trainable(model).values(), LEARNING_RATE, fused=True)
    warm_up = max(1, len(batches) // 10)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, 1 - step / len(batches))
    )
    model.eval()  # without dropout, a step is quicker and draws no random numbers
    for batch in progress(batches, "fine-tuning the text encoder"):
        names = [(n, g) for g in batch for n in rng.permutation(groups[g].names)[:NAMES_PER_GROUP]]
        descriptions = [(groups[g].description, g) for g in batch]
        # Descriptions are encoded apart, so that short names are not padded to their length.
        vectors = torch.cat([_embed(model, part) for part in (names, descriptions)])
        group_of = torch.tensor([g for _, g in names + descriptions], device=model.device)
        optimizer.zero_grad()
        contrastive_loss(vectors, group_of).backward()
        optimizer.step()
        schedule.step()


def _embed(model: SentenceTransformer, texts: list[tuple[str, int]]) -> torch.Tensor:
    tokenize = getattr(model, "preprocess", model.tokenize)  # it was renamed in version 5
    features = tokenize([str(text) for text, _ in texts])
    features = {k: v.to(model.device) if torch.is_tensor(v) else v for k, v in features.items()}
    return model(features)["sentence_embedding"]


def _trainable(model: SentenceTransformer) -> dict[str, torch.nn.Parameter]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def _tuned_weights(encoder: str, identity: Any, groups: list[Group]) -> dict[str, np.ndarray]:
    """`identity` only keys the cache."""
    model = load_encoder(encoder)
    fine_tune(model, groups)
    return {name: weight.detach().cpu().numpy() for name, weight in _trainable(model).items()}
