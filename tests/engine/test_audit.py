import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from gatekeeper.data.load import read_real
from gatekeeper.workflows.audit.canaries import set_up_trial
from gatekeeper.workflows.audit.epsilon import epsilon_bound
from gatekeeper.workflows.audit.guessing import canary_scores
from gatekeeper.workflows.audit.programs import Program, Task, run_program
from gatekeeper.workflows.demo.appointments import simulate_appointments

PYTHON = shlex.quote(sys.executable)
COPY_OUTLIERS = """
import sys
import pandas as pd

real = pd.read_csv(sys.argv[1])
numbers = real.select_dtypes("number")
oddest = ((numbers - numbers.mean()) / numbers.std()).abs().max(axis=1).nlargest(10).index
pd.concat([pd.read_csv("honest.csv"), real.loc[oddest]]).to_csv(sys.argv[2], index=False)
"""


def audited(cli, *words, real="real.csv"):
    run = cli("audit", real, *words, "--policy", "privacy", "--runs", "1", "--json")
    return run.exit_code, {entry["name"]: entry for entry in json.loads(run.stdout)["entries"]}


def test_the_bound_for_perfect_guesses_is_clopper_and_pearsons():
    planted = np.arange(200) < 100
    assert epsilon_bound(planted * 1.0, planted) == pytest.approx(logit(0.0125 ** (1 / 168)))
    assert epsilon_bound(np.zeros(200), np.arange(200) % 2 == 0) == 0


def test_the_audit_fails_copiers_and_goes_on_after_a_crash(cli, files):
    (files / "outliers.py").write_text(COPY_OUTLIERS)
    commands = [
        "false {output}",
        "cp {input} {output}",
        f"{PYTHON} outliers.py {{input}} {{output}}",
    ]
    words = [word for command in commands for word in ("--command", command)]
    code, rows = audited(cli, *words, "--method", "marginals", "--claimed-epsilon", 1, "--out", "d")
    verdicts = {name.split()[-1]: row["verdict"] for name, row in rows.items()}
    expected = {"false": "inconclusive", "cp": "fail", "outliers.py": "fail", "marginals": "pass"}
    assert (code, verdicts) == (1, expected)
    assert rows["cp"]["epsilon"] > 3 > rows["marginals"]["epsilon"]
    assert rows["cp"]["rules"][-1]["outcome"] == "fail"
    assert {"maxima", "one-off labels"} <= set(rows["cp"]["replays"])
    assert cli("verify", "d", "--no-release").exit_code == 1


def test_a_vendor_elsewhere_is_scored_against_what_was_prepared(cli, files):
    assert cli("audit", "real.csv", "--prepare", "training.csv").exit_code == 0
    code, rows = audited(cli, "--score", "training.csv", "--no-report")
    assert code == 1
    assert rows["training.csv"]["epsilon"] > 3
    assert cli("audit", "real.csv", "--score", "training.csv", "--seed", 1).exit_code == 2


def test_the_coins_do_not_follow_from_the_seed(cohort):
    one_more = pd.concat([cohort["real"][:-1], cohort["honest"][:1]])
    first, again, other = (
        set_up_trial(read_real(frame), seed=0) for frame in (*[cohort["real"]] * 2, one_more)
    )
    assert np.array_equal(first.planted, again.planted)
    assert 0.3 < np.mean(first.planted == other.planted) < 0.7
    assert not set(first.training.persons) & set(first.holdout.persons)
    assert np.array_equal(np.isin(first.canaries, first.training.persons), first.planted)


@pytest.mark.parametrize("epsilon", [0.5, 3.0])
def test_the_bound_stays_below_a_private_histograms_epsilon(epsilon):
    shape, rng = (10, 10, 10, 10), np.random.default_rng(0)
    real = read_real(pd.DataFrame(rng.integers(0, 10, (1200, 4)), columns=list("abcd")))
    bounds = []
    for seed in range(20):
        trial = set_up_trial(real, seed)
        table = trial.training.root
        cells = np.ravel_multi_index([table.values(c).astype(int) for c in "abcd"], shape)
        noisy = np.bincount(cells, minlength=10_000) + rng.laplace(0, 1 / epsilon, 10_000)
        drawn = np.unravel_index(np.flatnonzero(noisy > max(0.9, 2 / epsilon)), shape)
        made = table.with_values(dict(zip("abcd", drawn, strict=True)))
        scores = canary_scores(trial, type(real)({table.name: made}))
        bounds.append(epsilon_bound(scores, trial.planted))
    assert sum(bound < epsilon for bound in bounds) >= 19
    assert epsilon < 1 or np.median(bounds) > 0.5


def ran(template, time_limit=30.0):
    task = Task({"training.csv": b"a\n1\n"}, "training.csv", "synthetic.csv", 7, time_limit)
    return run_program(task, (Program.of_template(template), 3))


def test_a_program_gets_a_private_folder_no_shell_and_no_key(monkeypatch):
    monkeypatch.setenv("GATEKEEPER_PASSPHRASE", "open sesame")
    script = "import json, os, sys; a = sys.argv[1:]; folder = os.path.dirname(a[0]); "
    script += "json.dump([folder, os.stat(folder).st_mode, a[1:], [*os.environ]], open(a[0], 'w'))"
    output = ran(f"{PYTHON} -c {shlex.quote(script)} {{output}} --n={{rows}} {{seed}} $HOME")
    folder, mode, words, names = json.loads(output.files["synthetic.csv"])
    assert (mode & 0o777, words) == (0o700, ["--n=7", "3", "$HOME"])
    assert "GATEKEEPER_PASSPHRASE" not in names
    assert not Path(folder).exists()


@pytest.mark.parametrize(
    ("template", "failure"),
    [
        ("sh -c 'sleep 60' {output}", "time limit"),
        ("true {output}", "wrote no table"),
        ("no-such-program {output}", "could not be started"),
    ],
)
def test_a_program_that_gives_nothing_is_named(template, failure):
    assert failure in ran(template, time_limit=1.0).failure


def test_a_programs_name_holds_no_licence_key(files):
    names = {
        "env KEY=secret make": "env",
        "make secret": "make",
        f"R {files}/real.csv": "R real.csv",
    }
    assert {words: Program.of_template(words + " {output}").name for words in names} == names


def test_a_run_that_is_told_to_stop_leaves_no_real_data(files):
    (private := files / "private").mkdir()
    stops_its_parent = "sh -c 'sleep 0.2; kill $PPID; sleep 60' {output}"
    audit = [sys.executable, "-m", "gatekeeper", "audit", "real.csv", "--command", stops_its_parent]
    run = subprocess.run([*audit, "--no-report"], cwd=files, env=os.environ | {"TMPDIR": private})
    assert (run.returncode, [*private.iterdir()]) == (130, [])


def test_a_claim_that_nothing_could_refute_is_refused(cli, files):
    assert cli("audit", "real.csv", "--method", "cart", "--claimed-epsilon", "nan").exit_code == 2


@pytest.mark.parametrize(
    "template",
    ["cat {input} > {output}", "cat {input} >{output}", "A=b cp {output}", "cp x", "cp '{output}"],
)
def test_a_template_that_cannot_work_is_refused(cli, files, template):
    assert cli("audit", "real.csv", "--command", template).exit_code == 2


def test_linked_tables_are_audited_by_the_person(cli, tmp_path):
    (tmp_path / "clinic").mkdir()
    for name, frame in simulate_appointments(600, seed=0).items():
        frame.to_csv(tmp_path / "clinic" / f"{name}.csv", index=False)
    programs = ("--method", "linked", "--command", "cp -r {input} {output}")
    _, rows = audited(cli, *programs, "--no-report", real="clinic")
    assert (rows["linked"]["verdict"], rows["cp"]["verdict"]) == ("pass", "fail")
    assert rows["cp"]["epsilon"] > 3 > rows["linked"]["epsilon"]


@pytest.mark.parametrize("name", ["TERM", "HUP"])
def test_a_stopped_audit_leaves_no_real_data(files, monkeypatch, name):
    (files / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(files / "tmp"))
    program = f"sh -c 'kill -{name} $PPID; sleep 60' {{output}}"
    audit = ["-m", "gatekeeper", "audit", "real.csv", "--command", program, "--no-report"]
    heeding = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # even under nohup
    stopped = subprocess.run([sys.executable, *audit], cwd=files, preexec_fn=heeding)
    assert stopped.returncode == 130
    assert not [*(files / "tmp").iterdir()]


def test_a_claim_is_never_shown_as_confirmed(cli, files):
    claim = ("--method", "marginals", "--claimed-epsilon", 0.5, "--runs", 1, "--policy", "privacy")
    run = cli("audit", "real.csv", *claim, "--out", "d")
    board = json.loads((files / "d/result.json").read_text())
    rule = board["entries"][0]["rules"][-1]
    assert (rule["id"], rule["outcome"]) == ("claimed-epsilon", "warn")
    assert 3 < board["largest_epsilon"] < 4
    for text in (run.stdout, rule["finding"], cli("verify", "d", "--no-release").stdout):
        assert "not refuted" in text
        assert f"no more than ε = {board['largest_epsilon']}" in text


def test_a_program_has_no_network_unless_it_is_allowed():
    def namespace(allow_network):
        template = "sh -c 'readlink /proc/self/ns/net > $0' {output}"
        task = Task({}, "training.csv", "synthetic.csv", 1, 30)
        output = run_program(task, (Program.of_template(template, allow_network), 0))
        return output.files["synthetic.csv"].decode().strip()

    assert namespace(True) == str(Path("/proc/self/ns/net").readlink()) != namespace(False)


def test_where_the_network_cannot_be_taken_away_the_audit_names_the_option(cli, files, monkeypatch):
    monkeypatch.setenv("PATH", str(files))
    run = cli("audit", "real.csv", "--command", f"{PYTHON} -c pass {{output}}", "--no-report")
    assert run.exit_code == 2
    assert "--allow-network" in run.stderr


def test_a_killed_worker_leaves_neither_real_data_nor_its_program(tmp_path):
    (private := tmp_path / "private").mkdir()
    kills = f"sh -c 'echo $$ > {tmp_path}/pid; sleep 0.5; kill -KILL $PPID; sleep 60' {{output}}"
    worker = (
        "import sys; from gatekeeper.workflows.audit.programs import *; "
        "task = Task({'training.csv': b'real'}, 'training.csv', 'out.csv', 1, 60); "
        "run_program(task, (Program.of_template(sys.argv[1]), 0))"
    )
    command, variables = [sys.executable, "-c", worker, kills], os.environ | {"TMPDIR": private}
    # The watchdog shares standard error, so this returns once it has ended too.
    assert subprocess.run(command, env=variables, capture_output=True).returncode == -signal.SIGKILL
    assert not [*private.iterdir()]
    with suppress(FileNotFoundError, ProcessLookupError):  # gone, or ended and not yet reaped
        assert not Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline").read_text()
