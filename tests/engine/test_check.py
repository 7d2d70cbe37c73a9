import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import gatekeeper
from gatekeeper import workers
from gatekeeper.plugin import measure
from gatekeeper.system.files import staged
from tests.linked.clinics import clinic
from tests.trust.registers import LIGHT

QUICK = ("--policy", "privacy", "--no-report")


def test_the_python_call_writes_nothing(cohort, tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    result = gatekeeper.check(cohort["real"], cohort["leaky"], holdout=cohort["holdout"])
    assert result.verdict == "fail"
    assert result.outcomes["copies"] == "fail"
    assert "copies" in result._repr_html_()
    assert not [*tmp_path.iterdir()]
    assert not home.exists()


def test_a_result_writes_a_dossier_that_verifies(cli, files):
    result = gatekeeper.check("real.csv", "honest.csv", policy="privacy")
    assert result.write_dossier("dossier").is_dir()
    assert cli("verify", "dossier", "--release", "honest.csv").exit_code == 0
    with pytest.raises(gatekeeper.GatekeeperError, match="never overwritten"):
        result.write_dossier("dossier")


def test_the_number_of_cores_changes_nothing(cohort, monkeypatch):
    def measured(cores):
        monkeypatch.setattr(workers, "cores", lambda: cores)
        result = gatekeeper.check(cohort["real"], cohort["honest"], holdout=cohort["holdout"])
        assert result.verdict == "pass"
        return result.measurements

    assert measured(1) == measured(5)


@pytest.mark.parametrize("large", [measure.LARGE, 0])
@pytest.mark.parametrize("is_linked", [False, True])
def test_measuring_only_what_is_shown_changes_no_dossier(cohort, monkeypatch, large, is_linked):
    def checked(**options):
        tables = (cohort[name] for name in ("real", "leaky", "holdout"))
        real, release, holdout = (clinic(120, s) for s in (1, 2, 3)) if is_linked else tables
        result = gatekeeper.check(real, release, holdout=holdout, **options)
        return result.measurements, result.disclosed().model_dump(exclude={"created"})

    monkeypatch.setattr(measure, "LARGE", large)
    (every, dossier), (fewer, same) = checked(), checked(all_measurements=False)
    assert same == dossier
    assert "marginals.tvd2" in every.keys() - fewer.keys()
    assert fewer.items() <= every.items()


def test_json_is_what_the_dossier_holds(cli, files):
    run = cli("check", "real.csv", "leaky.csv", "--out", "d", "--json", "--expires", "2099-01-31")
    assert run.exit_code == 1
    assert run.stdout_bytes == (files / "d" / "result.json").read_bytes()
    assert json.loads(run.stdout)["particulars"]["expires"] == "2099-01-31"
    again = cli("check", "real.csv", "honest.csv", "--out", "d")
    assert again.exit_code == 2
    assert run.stdout_bytes == (files / "d" / "result.json").read_bytes()


def test_a_column_that_the_source_lacks_stops_a_pass_unless_it_counts_rows(cohort):
    def verdict(**extra):
        release = cohort["honest"].assign(**extra)
        return gatekeeper.check(cohort["real"], release, policy="privacy").verdict

    assert verdict(remark="fine") == "inconclusive"
    assert verdict(row=range(1, 601)) == "pass"


def test_absent_columns_are_named(cli, cohort, files):
    cohort["honest"].drop(columns="apoe").to_csv(files / "fewer.csv", index=False)
    run = cli("check", "real.csv", "fewer.csv", *QUICK)
    assert run.exit_code == 0
    assert "apoe" in run.stdout


def test_a_bare_check_takes_the_projects_settings_and_can_run_again(cli, files):
    settings = 'real = "real.csv"\nsynthetic = "leaky.csv"\npolicy = "privacy"\nno_report = true\n'
    (files / "gatekeeper.toml").write_text(settings + 'junit = "out/j.xml"\nmarkdown = "out/s.md"')
    assert cli("check").exit_code == 1
    assert ElementTree.parse(files / "out/j.xml").findall(".//failure")
    assert cli("check", "real.csv", "honest.csv").exit_code == 0
    assert not ElementTree.parse(files / "out/j.xml").findall(".//failure")
    (files / "gatekeeper.toml").write_text('polcy = "privacy"')
    assert "Did you mean 'policy'" in cli("check").stderr


@pytest.mark.parametrize("option", ["--junit", "--markdown", "--html", "--feedback", "--findings"])
def test_no_output_replaces_someone_elses_file(cli, files, option):
    before = (files / "holdout.csv").read_bytes()
    assert cli("check", "real.csv", "honest.csv", option, "holdout.csv", *QUICK).exit_code == 2
    assert (files / "holdout.csv").read_bytes() == before


def test_findings_are_for_their_owner_alone(cli, files):
    cli("check", "real.csv", "leaky.csv", "--findings", "pairs.csv", *QUICK)
    assert (files / "pairs.csv").stat().st_mode & 0o777 == 0o600
    assert len((files / "pairs.csv").read_text().splitlines()) > 25


def test_a_policy_can_cap_the_attempts(cli, files):
    (files / "cap.toml").write_text('[rules.a]\nmeasure = "attempts.count"\nfail = { above = 1 }')
    capped = ("--policy", "cap.toml", "--no-report")
    releases = ("honest.csv", "honest.csv", "holdout.csv")
    assert [cli("check", "real.csv", r, *capped).exit_code for r in releases] == [0, 0, 1]


def test_a_stopped_write_leaves_nothing(tmp_path):
    def write_half():
        with staged(tmp_path / "dossier") as draft:
            draft.mkdir()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert not [*tmp_path.iterdir()]


def test_a_bug_exits_70_and_quotes_no_value(cli, files, monkeypatch):
    cell = "".join(["Jon", "es"])

    def broken(*_, **__):
        raise KeyError(cell)

    monkeypatch.setattr("gatekeeper.workflows.check.judge", broken)
    run = cli("check", "real.csv", "honest.csv", *QUICK)
    assert (run.exit_code, "KeyError" in run.stderr, cell in run.stderr) == (70, True, False)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gatekeeper", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "synthesize" in run.stdout
    assert not any(name in run.stderr for name in ("numpy", "pydantic", "rich"))


def test_a_check_loads_no_synthesizer_and_leaves_the_layout_to_the_second_process(files):
    (files / "light.toml").write_text(LIGHT)
    code = (
        "import atexit, sys; from gatekeeper.cli import check, main\n"
        "check.print_summary = lambda _: atexit.register(lambda: print('loaded', *sys.modules))\n"
        "main.main()"
    )
    command = [
        sys.executable,
        "-c",
        code,
        "check",
        "real.csv",
        "honest.csv",
        "--policy",
        "light.toml",
    ]
    run = subprocess.run(command, cwd=files, capture_output=True, text=True, check=True)
    loaded = run.stdout.partition("loaded")[2].split()  # so exit handlers still run
    assert "pyhanko" in loaded
    assert not {"weasyprint", "jinja2", "gatekeeper_plugins.synthesizers.copula"} & set(loaded)


def test_the_demo_passes_one_release_and_fails_the_other(cli, tmp_path):
    run = cli("demo")
    verdicts = [
        json.loads((tmp_path / f"gatekeeper-demo/{name}-dossier/result.json").read_text())[
            "verdict"
        ]
        for name in ("honest", "leaky")
    ]
    assert (run.exit_code, verdicts) == (0, ["pass", "fail"])
    assert "Simulating" in run.stdout


def test_the_linked_demo_passes(cli, tmp_path):
    assert cli("demo", "--linked", "--out", "d").exit_code == 0
    assert cli("verify", "d/synthetic-dossier", "--release", "d/synthetic").exit_code == 0


def test_the_doctor_names_what_is_missing(cli, monkeypatch):
    assert cli("doctor").exit_code == 0
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    run = cli("doctor")
    assert run.exit_code == 2
    assert "MISSING  Pango" in run.stdout


def test_the_published_news_table_is_a_copy(cli, shared):
    news = shared / "data" / "news"
    run = cli("check", news / "observed.csv", news / "published-as-synthetic.csv", "--no-report")
    assert run.exit_code == 1
    assert "copies of real people" in run.stdout


def test_a_template_error_in_the_second_process_is_still_named(files):
    (files / "own").mkdir()
    (files / "own" / "letterhead.html").write_text("{{ no_such_name }}")
    (files / "light.toml").write_text(LIGHT)
    check = [sys.executable, "-m", "gatekeeper", "check", "real.csv", "honest.csv", "--out", "d"]
    check += ["--policy", "light.toml"]
    broken = subprocess.run([*check, "--templates", "own"], cwd=files, capture_output=True)
    assert (broken.returncode, b"letterhead.html, line 1" in broken.stderr) == (2, True)
    assert subprocess.run(check, cwd=files, capture_output=True).returncode == 0
    assert (files / "d" / "report.pdf").read_bytes().startswith(b"%PDF")


def test_an_argument_that_is_not_text_is_refused_at_once(cli, files):
    run = cli("check", "real.csv", "honest.csv", "--purpose", "caf\udce9")
    assert (run.exit_code, "is not UTF-8" in run.stderr) == (2, True)
