"""A million rows against a million, in 15 columns, with a few near-copies, beside version 0.1.0."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.checking import ADULT, JUDGED, NEWS, check
from benchmarks.harness import DATA, GATEKEEPER, ROOT, Row, peer, timed
from benchmarks.scale import like, saved

PLANTED = 20
FIRST_VERSION = "be32550"
# Of credit's 24: the person, two months' arrears, four bills, three payments and the outcome.
CREDIT_COLUMNS = [0, 1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 17, 18, 19, 23]


def rows(scratch: Path) -> Iterator[Row]:
    credit = pd.read_csv(DATA / "credit/train.csv.gz").iloc[:, CREDIT_COLUMNS]
    yield planted("credit", credit.rename(columns=str.lower), scratch)
    yield planted("adult", ADULT[0], scratch)


def planted(name: str, source, scratch: Path) -> Row:
    real, release = like(source, 1_000_000, 2)
    release.iloc[:PLANTED] = real[:PLANTED].assign(age=real["age"] + 1)
    findings = scratch / f"findings-{name}.csv"
    options = ("--json", "--findings", findings)
    files = saved([real, release], scratch)
    python = peer("first-version", f"git+{ROOT.as_uri()}@{FIRST_VERSION}")
    first = ("env", f"GATEKEEPER_HOME={scratch / 'first'}", python.with_name("gatekeeper"), "check")
    for command in (first, (GATEKEEPER, "check")):  # so that compiling does not count
        timed(*command, *NEWS, "--no-report", codes=JUDGED)
    before = timed(*first, *files, "--out", scratch / f"first-{name}", codes=JUDGED)
    timing = check(scratch, *files, None, *options, times=1)
    flagged = pd.read_csv(findings)["real_row"].drop_duplicates()
    found = (flagged <= PLANTED).sum()
    verdict = json.loads(timing.output)["verdict"]
    remark = f"{verdict}; flags {found} of {PLANTED} near-copies and {len(flagged) - found} others"
    return Row(
        f"`check`: a million against a million, like {name}", timing, "0.1.0", before, remark
    )
