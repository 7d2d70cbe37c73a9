"""The likely reason why a release answers an analysis differently, for whoever made it."""

import numpy as np

from gatekeeper.plugin import Diagnosis, Study, Table
from gatekeeper.plugin.links import with_ancestors
from gatekeeper.plugin.schema import DeclaredModel
from gatekeeper_plugins.utility.analyses.measures import CHANGE

FEW_VALUES = 20  # a column of numbers with no more is a list of codes or scores
NOTICEABLE = 0.05  # of the rows


def diagnose(model: DeclaredModel, term: str, study: Study) -> Diagnosis:
    real, release = (with_ancestors(each, model.table) for each in (study.source, study.release))
    own = [name for name in model.predictors if name in term] or model.predictors
    columns = tuple(dict.fromkeys([*own, *model.outcomes]))
    for name in columns:
        if _has_new_codes(real, release, name):
            return Diagnosis(
                "A code seems to have been treated as an amount: the release has values between "
                "or beside the real codes.",
                (name,),
                'Declare the column as type = "category", or list its `codes`, when synthesizing.',
            )
        blank = [np.isnan(table.values(name)).mean() for table in (real, release)]
        if abs(blank[0] - blank[1]) > NOTICEABLE:
            return Diagnosis(
                "A column is blank far more or less often, so other people enter the analysis.",
                (name,),
                "Synthesize whether the cell is blank, and fill in no blanks beforehand.",
            )
    summary = "The outcome seems to have been drawn with too little regard to a predictor."
    return Diagnosis(summary, columns, CHANGE.advice)


def _has_new_codes(real: Table, release: Table, name: str) -> bool:
    ours, theirs, codes = real.values(name), release.values(name), real.columns[name].codes
    known = np.unique(ours[~np.isnan(ours)])
    if codes:  # a gap that only interpolation would fill lies between them and the amounts
        amounts = real.amounts(name)
        is_new = ~np.isin(theirs, codes) & (
            (theirs < np.nanmin(amounts)) | (theirs > np.nanmax(amounts))
        )
    else:
        is_new = ~np.isin(theirs, known) & ~np.isnan(theirs) & (len(known) <= FEW_VALUES)
    return real.columns[name].is_numeric and bool(is_new.mean() > NOTICEABLE)
