"""Each of the other commands, from start to exit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.checking import ADULT, JUDGED, NEWS, check
from benchmarks.harness import DATA, GATEKEEPER, PYTHON, Row, best, timed


def rows(scratch: Path) -> Iterator[Row]:
    def run(*words):
        return timed(GATEKEEPER, *words, codes=(*JUDGED, 5), cwd=scratch)

    bare = best(timed(PYTHON, "-c", "import click") for _ in range(20))
    yield Row("`--help`", best(run("--help") for _ in range(20)), "`import click`", bare)
    run("check", *NEWS, "--out", "news")
    verify = best(run("verify", "news", "--release", NEWS[1]) for _ in range(5))
    yield Row("`verify`", verify, "`check` of news", check(scratch, *NEWS))

    for name, words in (("`check` of news", ("check", *NEWS)), ("`demo`", ("demo",))):
        empty = Path(tempfile.mkdtemp(dir=scratch))
        fresh = ("env", f"NUMBA_CACHE_DIR={empty}", f"GATEKEEPER_HOME={empty / 'home'}")
        timing = timed(*fresh, GATEKEEPER, *words, codes=JUDGED, cwd=empty)
        yield Row(f"{name}, the first time after installing", timing)

    train, release, holdout = ADULT
    others = [DATA / f"adult/releases/{name}.csv.gz" for name in ("arf", "ctgan")]
    commands = {
        "`schema`: adult": ("schema", train),
        "`split`: adult": ("split", train, "--train", "a.csv", "--holdout", "b.csv"),
        "`synthesize`: adult": ("synthesize", train, "--output", "made.csv"),
        "`review`: adult": ("review", train, release),
        "`compare`: three of adult": ("compare", train, release, *others, "--holdout", holdout),
        "`audit`: `cart` on news, three runs": ("audit", NEWS[0], "--method", "cart"),
        "`ledger verify`": ("ledger", "verify"),
        "`demo`": ("demo",),
    }
    run("synthesize", NEWS[0], "--output", "warm.csv")
    for name, words in commands.items():
        yield Row(name, run(*words))
    yield from _signing_off(scratch, run)


def _signing_off(scratch: Path, run) -> Iterator[Row]:
    def as_approver(*words):
        home = f"GATEKEEPER_HOME={scratch / 'approver'}"
        return timed("env", home, GATEKEEPER, *words, cwd=scratch)

    (scratch / "approver.pem").write_text(as_approver("keys", "export").output)
    (scratch / "custodian.pem").write_text(run("keys", "export").output)
    run("keys", "trust", "approver.pem", "--role", "officer")
    as_approver("keys", "trust", "custodian.pem")
    (scratch / "p.toml").write_text('extends = "privacy"\napprovals.roles = ["officer"]')
    run("check", *ADULT[:2], "--policy", "p.toml", "--out", "passed")
    yield Row("`approve`", as_approver("approve", "passed", "--role", "officer", "--yes"))
    yield Row("`certify`", run("certify", "passed", "--output", "certificate.pdf"))
