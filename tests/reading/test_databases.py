"""A database stands wherever a folder does."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.io.folders import digests
from gatekeeper.data.io.locations import DatabaseUrl, located
from gatekeeper.data.load import read_like, read_real
from gatekeeper.errors import InputError

PASSWORD = "s3cr3t-w0rd"
ODD = 'vis"its; DROP TABLE people --%s'
# No name shows how the tables are linked: only the declared keys do.
TABLES = """
CREATE TABLE people (pk integer PRIMARY KEY, age integer, "select" text, weight double precision);
CREATE TABLE "vis""its; DROP TABLE people --%s" (
    owner integer REFERENCES people, seen date, stay time, "a:b %" numeric(6, 2)
);
"""


def cohort(seed):
    rng, ids = np.random.default_rng(seed), np.arange(150) + 1000 * seed + 1
    people = {"pk": ids, "age": rng.integers(18, 90, 150), "select": rng.choice([*"fm"], 150)}
    seen = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 10**6, 450), "min")
    visits = {"owner": ids.repeat(3), "seen": seen.strftime("%Y-%m-%d")}
    visits |= {"stay": seen.strftime("%H:%M:%S"), "a:b %": rng.normal(37, 1, 450).round(2)}
    people["weight"] = rng.normal(75, 12, 150).round(1)
    return {"people": pd.DataFrame(people), ODD: pd.DataFrame(visits)}


def script(seed):
    inserts = (
        f"""INSERT INTO "{name.replace('"', '""')}" VALUES """
        + ", ".join(map(str, frame.astype(object).itertuples(index=False, name=None)))
        for name, frame in cohort(seed).items()
    )
    return TABLES + ";".join(inserts)


@pytest.fixture(scope="module")
def postgres():
    """A server of our own, on a Unix socket. It refuses to run as root."""
    psycopg = pytest.importorskip("psycopg")
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    programs, user = Path(found[0]).parent, "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short

        def run(program, *options):
            command = [programs / program, "-D", f"{folder}/data", *options]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, f"{folder}/password") if user else ():
            shutil.chown(path, user)
        login = ("-U", "keeper", "-A", "scram-sha-256", f"--pwfile={folder}/password")
        run("initdb", *login, "--no-sync", "--no-locale", "-E", "UTF8")
        settings = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off"
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", settings)
        made = {"postgres"}

        def execute(name, statements):
            url = f"postgresql://keeper:{PASSWORD}@/{name}?host={folder}&port=5432"
            if name not in made:
                made.add(name)
                execute("postgres", f"CREATE DATABASE {name}")
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(statements)
            return url

        try:
            yield execute
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def in_sqlite(path, statements):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statements)
    return path


def in_duckdb(path, statements):
    with closing(pytest.importorskip("duckdb").connect(path)) as connection:
        connection.execute(statements)
    return path


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request, tmp_path):
    """Run statements in the database of that name, and give its place."""
    if request.param == "postgres":
        execute = request.getfixturevalue("postgres")
        return lambda name, statements: execute(f"{name}_{tmp_path.name}", statements)
    execute = in_sqlite if request.param == "sqlite" else in_duckdb
    return lambda name, statements: execute(tmp_path / f"{name} #%.db", statements)


def test_a_database_is_its_tables_with_their_keys(database):
    place = database("real", script(0))
    before = digests(located(place))
    real = read_real(place)
    assert (list(real.tables), len(real.persons)) == (["people", ODD], 150)
    assert real.tables[ODD].person.tolist() == np.arange(150).repeat(3).tolist()
    frames, again = read_like(cohort(0), real), read_like(place, real)
    for name, table in real.tables.items():
        assert table.frame.equals(frames.tables[name].frame)
    assert again.unexamined == ()
    assert again.files == real.files == before == digests(located(place))


def test_what_else_a_release_holds_is_unexamined(database):
    real = read_real(database("real", script(0)))
    more = "; CREATE TABLE spare (x text); CREATE VIEW v AS SELECT 'Secretville' AS x"
    release = read_like(database("release", script(1) + more), real)
    assert set(release.unexamined) == {"the table 'spare'", "the view 'v'"}
    assert release.files == digests(located(database("release", "SELECT 1")))


def test_every_command_takes_a_url_and_none_shows_its_password(cli, postgres, home, tmp_path):
    real, release = postgres("source", script(0)), postgres("made", script(1))
    quick = ("--policy", "privacy")
    runs = [
        cli("schema", real, "--output", "s.toml"),
        cli("split", real, "--train", "t", "--holdout", "h"),
        cli("synthesize", real, "--output", "s"),
        cli("review", real, release, "--output", "page.html"),
        cli("check", real, release, *quick, "--out", "d", "--html", "d.html"),
        cli("verify", "d", "--release", release, "--rerun", real),
        cli("compare", real, release, "s", *quick, "--no-report"),
    ]
    assert [run.output for run in runs[:4] if run.exit_code] == []
    assert runs[4].exit_code == runs[5].exit_code in (0, 3)
    assert "Measured again" in runs[5].output
    assert runs[6].exit_code in (0, 3)
    assert (
        {*read_real("t", "s.toml").tables} == {*read_real("s", "s.toml").tables} == {"people", ODD}
    )
    postgres("made", "UPDATE people SET age = age WHERE pk < 1050")  # which moves those rows
    assert cli("verify", "d", "--release", release).exit_code == runs[4].exit_code
    postgres("made", "UPDATE people SET age = age + 1 WHERE pk = 1001")
    runs += [
        cli("verify", "d", "--release", release),
        cli("schema", real, release),
        cli("schema", real, "--output", release),
    ]
    assert [run.exit_code for run in runs[-3:]] == [4, 2, 2]
    assert not any(PASSWORD in run.output for run in runs)
    files = [path for top in (home, tmp_path) for path in top.rglob("*") if path.is_file()]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (PASSWORD, f"{PASSWORD}x", "refused the login"),
        (PASSWORD, f"x@{PASSWORD}", "as %40"),
        ("/postgres?", "/absent?", "no such database"),
        ("port=5432", "port=5433", "cannot be reached"),
        ("port=5432", "port=5432&schema=absent", r"holds no table.*\?schema=NAME"),
        ("postgresql:", "nosuchkind:", "no installed driver"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_password(postgres, old, new, cause):
    url = postgres("postgres", "SELECT 1").replace(old, new)
    with pytest.raises(InputError, match=cause) as refusal:
        read_real(url)
    assert PASSWORD not in "".join(traceback.format_exception(refusal.value))
    assert refusal.value.__context__ is None


@pytest.mark.parametrize(
    "rest",
    [
        "u:{}@h/d",
        "u:a/{}@h/d",
        "u:a?{}@h/d",
        "h/d?password={}",
        "h/d?password=a@{}",
        "u:{}",
        "h;pwd={}",
    ],
)
def test_a_url_prints_without_its_password(rest):
    url = DatabaseUrl("kind://" + rest.format(PASSWORD))
    assert PASSWORD not in f"{url} {url!r} {url.name}"


def test_a_server_is_read_in_a_transaction_that_cannot_write(postgres):
    url = postgres(
        "writing",
        "CREATE SCHEMA s; CREATE SEQUENCE s.n; CREATE VIEW s.v AS SELECT nextval('s.n') AS x",
    )
    with pytest.raises(InputError, match="cannot be read"):
        read_real(url + "&schema=s")


def test_a_servers_partitions_and_odd_values(postgres):
    url = postgres(
        "odd",
        """CREATE TABLE t (n int, ends timestamptz, span interval, b bool) PARTITION BY RANGE (n);
        CREATE TABLE t1 PARTITION OF t DEFAULT;
        INSERT INTO t SELECT n, timestamptz '2020-01-01 00:00+01' + n * interval '1 day',
            n * interval '7 hours', n % 2 = 0 FROM generate_series(1, 40) n;
        INSERT INTO t VALUES (99, 'infinity', NULL, NULL)""",
    )
    (table,) = read_real(url).tables.values()
    assert table.values("span")[:40].tolist() == [n * 7 * 3600 for n in range(1, 41)]
    assert table.values("ends")[0] == pytest.approx(18_263 - 1 / 24)
    assert (table.columns["b"].type, table.misfits["ends"].tolist()) == ("boolean", ["infinity"])


@pytest.mark.parametrize("execute", [in_sqlite, in_duckdb])
@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO people VALUES (5, 1, 'Secretville', 1), (6, 1, 'f', 1); "
        "DELETE FROM people WHERE pk = 5",
        "CREATE TABLE gone AS SELECT a.* FROM people a, people b; SELECT 1",
    ],
    ids=["row", "table"],
)
def test_a_file_may_still_hold_deleted_rows(tmp_path, execute, change):
    keeping = "PRAGMA secure_delete = OFF;" * (execute is in_sqlite)
    path = execute(tmp_path / "release.db", keeping + script(1) + ";" + change)
    execute(path, keeping + "DROP TABLE IF EXISTS gone")
    real = read_real(execute(tmp_path / "real.db", script(0)))
    assert read_like(path, real).unexamined == ("the deleted rows that the file still holds",)
    if execute is in_sqlite:
        assert read_like(in_sqlite(path, "VACUUM"), real).unexamined == ()


def test_changes_that_are_still_in_the_journal_are_read_and_bound(tmp_path):
    path = in_sqlite(tmp_path / "real.db", "PRAGMA journal_mode = WAL;" + script(0))
    quiet = read_real(f"sqlite:///{path}")
    assert [file.name for file in tmp_path.iterdir()] == ["real.db"]
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("INSERT INTO people VALUES (9999, 50, 'f', 70)")
        busy = read_real(path)
    assert (len(quiet.root), len(busy.root)) == (150, 151)
    assert [file.name for file in busy.files] == ["real.db", "real.db-wal"]


def test_a_view_is_read_where_the_source_names_it(database):
    real = read_real({"v": pd.DataFrame({"age": [20, 30]}), "e": pd.DataFrame({"x": []})})
    more = "; CREATE VIEW v AS SELECT age FROM people; CREATE TABLE e (x integer)"
    assert len(read_like(database("viewed", script(0) + more), real).root) == 150


def test_a_view_in_a_duckdb_file_cannot_read_other_files(saved, tmp_path):
    outside = saved("a,b\n1,2\n")
    path = in_duckdb(tmp_path / "v.db", f"CREATE VIEW v AS FROM read_csv('{outside}')")
    with pytest.raises(InputError, match="cannot be read"):
        read_real(path)


@pytest.mark.parametrize("execute", [in_sqlite, in_duckdb])
def test_a_cut_file_is_refused(saved, tmp_path, execute):
    content = execute(tmp_path / "whole.db", script(0)).read_bytes()
    with pytest.raises(InputError, match="damaged or cut short"):
        read_real(saved(content[: len(content) // 2], "cut.db"))
