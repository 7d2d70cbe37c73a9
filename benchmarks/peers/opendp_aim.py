"""SOURCE DOMAIN OUTPUT EPSILON DELTA: OpenDP's AIM, on the bounds and labels in a JSON file.

It needs cuts, so each range gets 32 equal steps, as in the AIM paper.
"""

import json
import sys
from pathlib import Path

import numpy as np
import opendp.prelude as dp
import polars as pl

source, domain, output, epsilon, delta = sys.argv[1:]
columns = json.loads(Path(domain).read_text())
dp.enable_features("contrib")


def cuts(low, high):
    return (np.unique(np.linspace(low, high, 33).round())[:-1] + 0.5).tolist()


def epsilon_of(rho):
    space = dp.atom_domain(T=int), dp.absolute_distance(T=int)
    gaussian = dp.m.make_gaussian(*space, (2 * rho) ** -0.5)
    return dp.c.make_zCDP_to_approxDP(gaussian).map(1).epsilon(float(delta))


rho = dp.binary_search(lambda rho: epsilon_of(rho) <= float(epsilon), bounds=(1e-6, 100.0))
ranges = {name: own["bounds"] for name, own in columns.items() if "bounds" in own}
real = pl.read_csv(source, schema_overrides=dict.fromkeys(ranges, pl.Float64))
context = dp.Context.compositor(real.lazy(), dp.unit_of(contributions=1), dp.loss_of(rho=rho))
table = context.query(rho=rho).contingency_table(
    keys={name: own["labels"] for name, own in columns.items() if "labels" in own},
    cuts={name: cuts(*bounds) for name, bounds in ranges.items()},
    algorithm=dp.mbi.AIM(),
)
# Its default, "round", pairs unrelated columns in sorted order, which would flatter us.
made = table.release().synthesize(method="sample")
made = made.with_columns(pl.col(name).round().clip(*bounds) for name, bounds in ranges.items())
made.write_csv(output)
