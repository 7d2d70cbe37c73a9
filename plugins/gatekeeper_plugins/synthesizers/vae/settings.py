"""How `geometry-vae` is trained."""

from pydantic import BaseModel, ConfigDict, Field


class Training(BaseModel):
    model_config = ConfigDict(defer_build=True)

    geometry: bool = True  # without it, a plain VAE that samples from its prior
    epochs: int = Field(default=1000, ge=1)
    batch: int = Field(default=32, ge=1)
    learning_rate: float = Field(default=0.001, gt=0, lt=1)
    latent: int = Field(default=10, ge=1, le=32)
    # Times the encoded columns for each person, it is the weight decay: wide, short tables leak.
    decay: float = Field(default=32, ge=0, allow_inf_nan=False)
    # The share of people kept out of training, to choose the epoch. With 0 it is the last.
    validation: float = Field(default=0.15, ge=0, le=0.5)
    patience: int = Field(default=100, ge=1)  # epochs without a better one, after which it stops
