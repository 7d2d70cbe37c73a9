"""`cart` beside the Python ports of synthpop, and `geometry-vae` beside pythae's RHVAE."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, GATEKEEPER, PYTHON, Row, Timing, best, peer, self_timed, timed

PEERS = Path(__file__).with_name("peers")
# PyPI's `synthpop` is no port of the R package: it makes populations from census totals.
PORTS = {
    "py-synthpop": ("py-synthpop==0.1.2", "pandas<2", "numpy<2", "scikit-learn"),
    "python-synthpop": ("python-synthpop==0.1.2", "scikit-learn<1.4", "pandas<3"),
}
EPOCHS = 100

# Importing numba is an import too, so a call on a few rows comes before the clock starts.
CART = """
import sys, time, pandas, gatekeeper
gatekeeper.synthesize(pandas.read_csv(sys.argv[1], nrows=100))
start = time.perf_counter()
gatekeeper.synthesize(sys.argv[1]).to_csv(sys.argv[2], index=False)
print(time.perf_counter() - start)
"""
VAE = """
import sys, time, numpy
from gatekeeper.data.load import read_real
from gatekeeper_plugins.synthesizers.facets import facets_of
from gatekeeper_plugins.synthesizers.vae import Encoding, Training
from gatekeeper_plugins.synthesizers.vae.training import train
table = read_real(sys.argv[1]).root
encoding = Encoding.of([f for name in table.features for f in facets_of(table, name) if f.varies])
numpy.save(sys.argv[2], cells := encoding.cells(len(table)))
start = time.perf_counter()
train(Training(epochs=sys.argv[3], validation=0), encoding, cells, numpy.random.default_rng(0))
print(time.perf_counter() - start)
"""


def rows(scratch: Path) -> Iterator[Row]:
    yield from cart_rows(scratch)
    yield vae_row(scratch)


def cart_rows(scratch: Path) -> Iterator[Row]:
    output = scratch / "made.csv"
    ports = {name: peer(name, *requirements) for name, requirements in PORTS.items()}

    def command(source: Path):
        output.unlink(missing_ok=True)
        return timed(GATEKEEPER, "synthesize", source, "--output", output)

    for table in ("adult", "credit"):
        source = DATA / table / "train.csv.gz"
        whole = best(command(source) for _ in range(3))
        call = best(self_timed(PYTHON, "-c", CART, source, output) for _ in range(2))
        for name, python in ports.items():
            theirs = best(
                timed(python, PEERS / "synthpop_cart.py", source, output) for _ in range(2)
            )
            yield Row(f"`cart`: {table}, start to exit", whole, name, theirs)
            work = Timing(float(theirs.output.split()[-1]), theirs.megabytes)
            yield Row(f"`cart`: {table}, imports aside", call, name, work)


def vae_row(scratch: Path) -> Row:
    source, cells = scratch / "myocardial.csv", scratch / "cells.npy"
    patients = pd.read_csv(DATA / "myocardial/myocardial.csv")
    patients.iloc[:521, 1:86].to_csv(source, index=False)
    ours = self_timed(PYTHON, "-c", VAE, source, cells, EPOCHS)
    python = peer("pythae", "torch==2.13.0", "pythae==0.1.2", "pandas")
    theirs = self_timed(python, PEERS / "pythae_rhvae.py", cells, EPOCHS)
    remark = f"both on the same {np.load(cells).shape[1]} encoded columns; compiling included"
    return Row(f"`geometry-vae`: {EPOCHS} epochs on myocardial", ours, "pythae", theirs, remark)
