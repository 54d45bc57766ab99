"""The settings of the training loop. They are apart from it so that they load without Keras."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from tcm_lib.core.model import Settings


class Recipe(Settings):
    """Adam with early stopping."""

    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 1e-3
    beta_2: float = Field(default=0.999, gt=0, lt=1)
    epochs: PositiveInt = 100  # at most
    patience: NonNegativeInt = 0  # epochs without a better validation score; 0 never stops early
    decay: float = Field(
        default=1.0, gt=0, le=1
    )  # multiplies the learning rate every `decay_every` epochs
    decay_every: PositiveInt = 1
    averaging: float = Field(
        default=0.0, ge=0, lt=1
    )  # share of the running mean of weights kept per epoch
