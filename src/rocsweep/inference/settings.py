"""The checked options of an interval."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from rocsweep.data import options

Method = Literal["auto", "bca", "percentile", "basic", "normal", "delong", "wilson", "clopper_pearson"]
Seed: TypeAlias = int | np.integer | np.random.Generator | np.random.SeedSequence | np.random.BitGenerator | None

MAX_RESAMPLES = 10_000_000


@dataclass(frozen=True)
class Settings:
    level: float
    method: Method = "auto"
    n_resamples: int = 2000
    stratified: bool = False
    seed: int = 0  # every draw is a function of it, the replicate and the row
    progress: bool | None = False


def read_seed(rng: Seed) -> int:
    try:
        return int(np.random.default_rng(rng).integers(1 << 62))
    except (TypeError, ValueError) as error:
        raise type(error)(f"rng must be a seed from 0 up, a NumPy Generator or None, but is {rng!r}.") from None


def read_settings(
    confidence_level: float, method: Method, n_resamples: int, stratified: bool, rng: Seed, progress: bool | None
) -> Settings:
    return Settings(
        options.confidence_level(confidence_level),
        options.one_of("method", method, get_args(Method)),
        options.whole_number("n_resamples", n_resamples, 2, MAX_RESAMPLES),
        options.flag("stratified", stratified),
        read_seed(rng),
        None if progress is None else options.flag("progress", progress),
    )


def settings_if_wanted(
    confidence_level: float | None, method: Method, n_resamples: int, stratified: bool, rng: Seed, progress: bool | None
) -> Settings | None:
    """For the functions where `confidence_level` turns intervals on."""
    if confidence_level is not None:
        return read_settings(confidence_level, method, n_resamples, stratified, rng, progress)
    if method != "auto":
        options.one_of("method", method, get_args(Method))
        raise ValueError(f"method={method!r} chooses an interval, but none is asked for. Pass confidence_level=0.95.")
    return None
