"""The synthesizer `aim`. Only the modules beside this one import OpenDP, mbi and JAX."""

from importlib.util import find_spec

import numpy as np

from gatekeeper.errors import InputError, MissingDependencyError
from gatekeeper.plugin import Dataset, Guarantee, PrivateSynthesizer, Table

MOST_COLUMNS = 130


class Aim(PrivateSynthesizer):
    """Differentially private. The adaptive and iterative mechanism of McKenna et al. (2022)
    measures with noise the small cross-tables that its model gets most wrong, and draws rows from
    a graphical model that fits those measurements."""

    name = "aim"

    def guarantee(self, real: Table) -> Guarantee:
        declared = [real.schema.columns.get(name) for name in real.features]
        public = [bool(each and (each.bounds or each.labels)) for each in declared]
        if all(public):
            domain = "Bounds and labels come from the schema, and are taken as public."
        elif any(public):
            domain = (
                "The schema's bounds and labels are taken as public, and the others were found "
                "with part of the budget."
            )
        else:
            domain = "Bounds and labels were found with part of the budget."
        return self.stating("AIM, with discrete Gaussian noise and zCDP accounting", domain)

    def synthesize(self, real: Dataset, people: int | None, rng: np.random.Generator) -> Dataset:
        if (width := len(real.root.features)) > MOST_COLUMNS:
            raise InputError(
                f"{real.name}: has {width} columns, and 'aim' takes at most {MOST_COLUMNS}. They "
                "share one budget, so keep only those that the recipient needs."
            )
        if not (find_spec("opendp") and find_spec("mbi")):
            raise MissingDependencyError(
                "'aim' needs OpenDP and mbi. In Gatekeeper's folder, run: pip install '.[dp]'"
            )
        from gatekeeper_plugins.synthesizers.private.accounting import Accountant
        from gatekeeper_plugins.synthesizers.private.release import release

        made = release(real.root, Accountant(self.epsilon, self.delta), people, rng)
        return Dataset({made.name: made}, real.schema)
