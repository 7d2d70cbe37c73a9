"""Where a command may write, and what a project's settings may say."""

import shutil

import pytest

CHECK = ("check", "real.csv", "honest.csv", "--policy", "privacy")
PROJECT = 'real = "real.csv"\nsynthetic = "honest.csv"\npolicy = "privacy"\nno_report = true\n'


def refuses_early(run, words):
    assert (run.exit_code, "Reading" in run.stderr) == (2, False), run.output
    assert words in run.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--out real.csv/d", "no folder that you can write to"),
        ("--html real.csv/a/b.html", "no folder that you can write to"),
        ("--out new/..", "already exists"),
        ("--out d --html d", "two outputs"),
        ("--out d --junit d/result.json", "two outputs"),
        ("--junit x --markdown x/y", "two outputs"),
        ("--expires 2020-01-01", "in the past"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_work(cli, files, options, words):
    refuses_early(cli(*CHECK, *options.split()), words)


@pytest.mark.parametrize(
    "line",
    [
        "check real.csv tables --out tables/dossier",
        "check real.csv tables --findings tables/pairs.csv",
        "check real.csv honest.csv --holdout tables --html tables/d.html",
        "compare real.csv honest.csv tables --out tables/dossier",
        "review real.csv tables --output tables/review.html",
        "audit tables --prepare tables/training.csv",
        "certify real.csv --release tables --output tables/certificate.pdf",
    ],
)
def test_nothing_is_written_into_a_folder_of_tables(cli, files, line):
    (files / "tables").mkdir()
    shutil.copy(files / "honest.csv", files / "tables")
    refuses_early(cli(*line.split()), "is inside tables")


def test_a_dossier_fills_an_empty_folder_which_stays_private(cli, files):
    (files / "d").mkdir(mode=0o700)
    refuses_early(cli("review", "real.csv", "honest.csv", "--output", "d"), "already exists")
    (files / "gatekeeper.toml").write_text(PROJECT)
    assert cli("check", "--out", "d", "--junit", "d/gate.xml").exit_code == 0
    assert (files / "d").stat().st_mode & 0o777 == 0o700
    assert cli("verify", "d", "--release", "honest.csv").exit_code == 0


def test_one_table_on_the_command_line_does_not_become_the_source(cli, files):
    (files / "gatekeeper.toml").write_text(PROJECT)
    refuses_early(cli("check", "leaky.csv"), "both REAL and SYNTHETIC")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('holdout = ""', "holdout: give it one value"),
        ('waiver = [""]', "waiver: give it one value"),
        ("seed = [1, 2]", "seed: give it one value"),
        ('format = "1"', "the number 1"),
        ('scheduler = "nonsense://"', "--config"),
    ],
)
def test_a_setting_that_cannot_be_meant_is_named(cli, files, line, words):
    (files / "gatekeeper.toml").write_text(PROJECT + line)
    refuses_early(cli("check"), words)


@pytest.mark.parametrize(
    "broken",
    [
        b'junit = "j.xml"\nmarkdown = "s.md"\nseed = = 1',
        b'junit = j.xml  # no quotes\r\nmarkdown = "s.md\r\n',
        b"purpose = 'caf\xe9'\njunit = 'j.xml'\nmarkdown = 's.md'",
        'junit = "j.xml"\nmarkdown = "s.md"'.encode("utf-16"),
    ],
)
def test_settings_that_do_not_parse_leave_no_earlier_summary(cli, files, broken):
    typed = (*CHECK, "--no-report", "--html", "d.html")
    assert cli(*typed, "--junit", "j.xml", "--markdown", "s.md").exit_code == 0
    (files / "gatekeeper.toml").write_bytes(broken)
    refuses_early(cli(*typed), "gatekeeper.toml: is not")
    assert not [name for name in ("d.html", "j.xml", "s.md") if (files / name).exists()]


def test_settings_that_do_not_parse_remove_no_one_elses_file(cli, files):
    (files / "gatekeeper.toml").write_text('junit = real.csv\nhtml = "\0"')
    refuses_early(cli(*CHECK), "is not valid TOML")
    assert (files / "real.csv").exists()
