"""Means and standard deviations that no one person's value can be read from."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gatekeeper.exhibits import Sample, Side
from gatekeeper.report.charts import Summary
from gatekeeper.report.disclosure.bins import part_of
from gatekeeper.report.disclosure.people import inner_range
from gatekeeper.report.figure import FEWEST
from gatekeeper.report.rounding import rounded
from gatekeeper.report.wording import decimal, plain

_LONGEST = 15  # characters, beyond which a table has room only for powers of ten
_FAR = 3  # how far an outlier is beyond the inner range, in lengths of that range


def fences(real: Sample) -> tuple[float, float] | None:
    """Set by the real data alone: a release may repeat one person's extreme value many times."""
    inner = inner_range(real, lambda people: min(FEWEST, people // 4))
    if inner is None:
        return None
    low, high = inner
    return low - _FAR * (high - low), high + _FAR * (high - low)


def summaries(samples: Mapping[Side, Sample], is_date: bool) -> dict[Side, Summary]:
    limits = fences(samples[Side.REAL])
    if limits is None:
        return {}
    found = {}
    for side, sample in samples.items():
        inside = (limits[0] <= sample.values) & (sample.values <= limits[1])
        kept = part_of(sample, inside)
        if len(pd.unique(kept.person)) >= FEWEST and inside.mean() > 0.5:
            mean, sd = (
                _date_texts(kept)
                if is_date
                else _number_texts(kept, len(samples[Side.REAL].values))
            )
            found[side] = Summary(mean=mean, sd=sd, trimmed=not inside.all())
    return found


def _number_texts(sample: Sample, real_rows: int) -> tuple[str, str]:
    mean, sd = float(sample.values.mean()), float(sample.values.std(ddof=1))
    if np.ptp(sample.values) == 0 or not math.isfinite(sd):
        return plain(rounded(mean, 2)), "0"
    digits = 3 if real_rows >= 100 else 2
    places = digits - 1 - math.floor(math.log10(sd))
    texts = decimal(mean, places), decimal(sd, places)
    if len("".join(texts)) <= _LONGEST:
        return texts
    return f"{mean:.3g}".replace("-", "−"), f"{sd:.2g}".replace("-", "−")


def _date_texts(sample: Sample) -> tuple[str, str]:
    month = np.datetime64(math.floor(sample.values.mean()), "D").astype("datetime64[M]")
    return str(month), f"{plain(rounded(sample.values.std(ddof=1), 2))} days"
