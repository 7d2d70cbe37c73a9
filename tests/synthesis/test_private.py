import json
import math
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

import gatekeeper

dp = pytest.importorskip("opendp.prelude")

from gatekeeper.data.load import read_real  # noqa: E402
from gatekeeper_plugins.synthesizers import private  # noqa: E402
from gatekeeper_plugins.synthesizers.private import accounting, graphical_model, release  # noqa: E402

PUBLIC = {"columns": {"age": {"bounds": [18, 110]}, "ward": {"labels": ["East", "West", "Attic"]}}}


def patients(size=3000, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.integers(20, 90, size)
    return pd.DataFrame(
        {"age": age, "ward": np.where(age + rng.normal(0, 9, size) > 55, "East", "West")}
    )


def aim(real, **options):
    return gatekeeper.synthesize(real, method="aim", **{"epsilon": 1} | options)


@pytest.mark.parametrize("schema", [None, PUBLIC], ids=["no schema", "public bounds"])
def test_the_costs_of_every_mechanism_add_up_to_the_budget(monkeypatch, schema):
    """Counted where OpenDP is called, and so without the accountant's word."""
    costs, call = [], dp.Measurement.__call__

    def spy(measurement, data):
        metric = str(measurement.input_metric)
        cost = measurement.map((1, 1, 1) if "L0" in metric else 3 if "LInf" in metric else 1)
        costs.append(cost if isinstance(cost, tuple) else (cost, 0))
        return call(measurement, data)

    monkeypatch.setattr(dp.Measurement, "__call__", spy)
    made = aim(patients(), delta=1e-6, schema=schema)
    rho, named = np.sum(costs, axis=0)
    # Canonne, Kamath and Steinke (2020), corollary 13, at ε = 1.
    order = np.linspace(1.01, 200, 100_000)
    log_delta = (order - 1) * (order * rho - 1) + order * np.log1p(-1 / order) - np.log(order - 1)
    assert math.exp(log_delta.min()) == pytest.approx(5e-7, rel=0.01)
    assert named <= 5e-7
    assert made.groupby("ward").age.mean().diff().abs().max() > 20


def leaked_epsilon(runs=150):
    """What the domain and the row count show of one outlier, with 99.9% confidence."""
    without = patients(40)
    tables = [without, pd.concat([without, pd.DataFrame({"age": [5000], "ward": ["Attic"]})])]

    def signs(real):
        accountant = accounting.Accountant(0.5, 1e-9)
        start = accountant.rho_left, accountant.delta_left
        for _ in range(runs):
            accountant.rho_left, accountant.delta_left = start
            ages, wards = (binning for binning, _ in release.binned(real, accountant))
            count = accountant.counts(np.array([len(real)]), accountant.rho_left * 0.99)[0]
            yield "attic" in wards.column.labels, (ages.high > 1000).any(), count > 40.5

    rare, often = (np.sum([*signs(read_real(table).root)], axis=0) for table in tables)
    low, high = (
        beta.ppf(1e-4, often.clip(1e-9), runs - often + 1),
        beta.isf(1e-4, rare + 1, (runs - rare).clip(1e-9)),
    )
    return math.log((low / high).max())


def test_an_outlier_with_a_label_of_their_own_shows_no_more_than_epsilon_allows():
    assert leaked_epsilon() < 0.5


@pytest.mark.parametrize(
    ("mechanism", "broken"),
    [("common", lambda _, counts, *__: counts), ("counts", lambda _, counts, __: counts * 1.0)],
)
def test_that_audit_catches_a_mechanism_without_its_noise(monkeypatch, mechanism, broken):
    monkeypatch.setattr(accounting.Accountant, mechanism, broken)
    assert leaked_epsilon() > 1.5


def test_one_persons_spelling_precision_and_number_leave_no_trace(tmp_path):
    real = patients().assign(patient_id=np.arange(3000) + 100).astype(object)
    real.loc[0] = [57.123, "EAST", 987654321012]
    real.loc[1, "ward"] = "Attic"
    real.to_csv(tmp_path / "real.csv", index=False)
    first, again = (aim(tmp_path / "real.csv", epsilon=2, seed=0) for _ in range(2))
    assert set(first.ward) == {"East", "West"}
    assert first.age.dtype.kind == "i"
    assert first.patient_id[0] == "syn-1"
    assert not first.equals(again)


def test_the_schemas_bounds_codes_labels_and_rules_hold():
    rng = np.random.default_rng(0)
    real = patients().assign(
        seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, 3000), "D"),
        score=np.where(rng.random(3000) < 0.2, -8, rng.normal(5, 1, 3000).round(1)),
    )
    real.loc[:600, "score"], real["decade"] = np.nan, real.age // 10
    columns = {"seen": {"bounds": [date(2020, 6, 1), date(2022, 1, 1)]}, "score": {"codes": [-8]}}
    schema = {
        "columns": columns | {"age": {"bounds": [30, 80]}},
        "derived": {"decade": "age // 10"},
        "constraints": [{"when": "age > 70", "then": "ward == 'East'"}],
    }
    made = aim(real, epsilon=5, rows=2000, schema=schema)
    assert (len(made), made.age.min(), made.age.max()) == (2000, 30, 80)
    assert made.seen.between("2020-06-01", "2022-01-01").all()
    assert [made.score.isna().mean(), (made.score == -8).mean()] == pytest.approx(
        [0.2, 0.16], abs=0.05
    )
    assert made.score[made.score > 0].std() == pytest.approx(1, abs=0.25)
    assert (made.decade == made.age // 10).all()
    assert (made.ward[made.age > 70] == "East").all()


def test_the_size_of_a_tree_counts_each_clique_of_the_elimination():
    cycle = [(0, 1), (1, 2), (2, 3)]
    cells = graphical_model.tree_cells([2, 3, 5, 7], cycle, [0, 1, 2, 3], [(0,), (0, 3)])
    assert cells == pytest.approx([6 + 15 + 35 + 7, 42 + 105 + 35 + 7])


def test_a_policy_can_demand_a_guarantee_and_cap_the_total(cli):
    patients().to_csv("real.csv", index=False)
    Path("capped.toml").write_text(
        '[rules.guarantee]\nmeasure = "guarantee.held"\nfail = { below = 1 }\n'
        '[rules.budget]\nmeasure = "guarantee.total_epsilon"\nfail = { above = 1.5 }'
    )

    def checked(name, *options):
        assert cli("synthesize", "real.csv", "--output", name, *options).exit_code == 0
        run = cli("check", "real.csv", name, "--policy", "capped.toml", "--no-report", "--json")
        result = json.loads(run.stdout)
        return [rule["id"] for rule in result["rules"] if rule["outcome"] == "fail"], result

    assert checked("cart.csv")[0] == ["guarantee"]
    failed, result = checked("first.csv", "--method", "aim", "--epsilon", 1)
    assert (failed, result["guarantee"]["epsilon"]) == ([], 1)
    failed, result = checked("second.csv", "--method", "aim", "--epsilon", 1)
    assert (failed, result["privacy_spent"]["epsilon"]) == (["budget"], 2)


@pytest.mark.parametrize("epsilon", [0, -1, math.nan, math.inf, 1e6, "lots"])
def test_a_bad_epsilon_is_refused(epsilon):
    with pytest.raises(gatekeeper.GatekeeperError, match="epsilon"):
        aim(patients(50), epsilon=epsilon)


@pytest.mark.parametrize(
    ("real", "message"),
    [
        (pd.DataFrame(np.eye(131)).add_prefix("c"), "at most 130"),
        (patients(100).assign(patient_id=[*range(500, 599), 500]), "several rows"),
        (patients(100).assign(patient_id=np.arange(100) // 2), "several rows"),
    ],
)
def test_a_table_that_cannot_be_protected_is_refused(real, message):
    with pytest.raises(gatekeeper.GatekeeperError, match=message):
        aim(real)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(private, "find_spec", lambda name: None)
    with pytest.raises(gatekeeper.GatekeeperError, match=r"\[dp\]"):
        aim(patients(50))


def test_a_strong_guarantee_stands_in_for_the_power_to_find_copies():
    real = patients().assign(age=lambda table: table.age // 20)

    def power(**options):
        release = gatekeeper.synthesize(real, **options)
        return gatekeeper.check(real, release, policy="privacy").outcomes["power"]

    assert [power(), power(epsilon=1), power(epsilon=50)] == [
        "inconclusive",
        "pass",
        "inconclusive",
    ]
