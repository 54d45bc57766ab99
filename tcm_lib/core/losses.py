"""Losses on logits, each giving one value per row."""

from typing import Any

from tcm_lib.core.framework import ops


def sigmoid_cross_entropy(targets: Any, logits: Any) -> Any:
    return ops.mean(ops.binary_crossentropy(targets, logits, from_logits=True), axis=-1)


def softmax_cross_entropy(targets: Any, logits: Any) -> Any:
    return -ops.sum(targets * ops.log_softmax(logits), axis=-1)
