"""mostlyai-qa's report with its default settings: REPORT REAL SYNTHETIC [HOLDOUT]."""

import sys

import pandas as pd
from mostlyai import qa

report, *tables = sys.argv[1:]
real, synthetic, *holdout = map(pd.read_csv, tables)
qa.report(
    trn_tgt_data=real[synthetic.columns],
    syn_tgt_data=synthetic,
    hol_tgt_data=holdout[0] if holdout else None,
    report_path=report,
)
