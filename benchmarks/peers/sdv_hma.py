"""SOURCE OUTPUT: SDV's HMA on a folder of patients and their children, all linked by `id`.

The last line is the seconds taken, imports aside.
"""

import sys
import time
from pathlib import Path

import pandas as pd
from sdv.metadata import Metadata
from sdv.multi_table import HMASynthesizer

start = time.perf_counter()
source, output = map(Path, sys.argv[1:])
real = {file.stem: pd.read_csv(file) for file in source.glob("*.csv")}
described = Metadata.detect_from_dataframes(real, infer_keys=None).to_dict()
for table in described["tables"].values():
    table["columns"]["id"] = {"sdtype": "id"}
described["tables"]["patients"]["primary_key"] = "id"
link = {"parent_table_name": "patients", "parent_primary_key": "id", "child_foreign_key": "id"}
described["relationships"] = [link | {"child_table_name": n} for n in real if n != "patients"]
synthesizer = HMASynthesizer(Metadata.load_from_dict(described), verbose=False)
synthesizer.fit(real)
output.mkdir()
for name, table in synthesizer.sample_scale(1).items():
    table.to_csv(output / f"{name}.csv", index=False)
print(time.perf_counter() - start)
