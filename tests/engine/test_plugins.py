import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gatekeeper.errors import PluginError
from gatekeeper.plugin import Estimate, Group, Measure, Measurement, TableMetric
from gatekeeper.plugin.registry import installed
from gatekeeper.plugin.testing import (
    ContractError,
    check_column_model,
    check_metric,
    check_synthesizer,
)

EXAMPLE = Path(__file__).parents[2] / "examples" / "digit-preference"
SIZE = Measure("probe.size", "Size", "A size.", Group.PRIVACY, "lower")
QUICK = {"geometry-vae": {"epochs": 2}, "aim": {"epsilon": 1}}
COLUMNS = {"logistic": ["ward"], "normal": ["weight"], "hmm": ["day"]}


def probe(work, metric_name="probe"):
    class Probe(TableMetric):
        """Does what a test asks."""

        name = metric_name
        measures = (SIZE,)

        def measure(self, study):
            return work(study)

    return Probe


def raises(study):
    raise ValueError(f"could not convert {study.real.values('weight')[0]} for Jones")


def gives(value, **more):
    return lambda study: [Measurement(SIZE, Estimate(value), **more)]


@pytest.mark.parametrize("name", installed().metrics.classes)
def test_each_metric_keeps_the_contract(name):
    check_metric(installed().metrics.build(name))


@pytest.mark.parametrize("name", installed().synthesizers.classes)
def test_each_synthesizer_keeps_the_contract(name):
    check_synthesizer(installed().synthesizers.build(name, QUICK.get(name)))


@pytest.mark.parametrize("name", installed().column_models.classes)
def test_each_column_model_keeps_the_contract(name):
    for column in COLUMNS.get(name, ["weight", "ward"]):
        check_column_model(installed().column_models.build(name), column)


@pytest.mark.parametrize(
    ("work", "breach"),
    [
        (gives(float("nan")), "NaN or out of its range"),
        (gives(2.0), "NaN or out of its range"),
        (lambda study: [], "omits"),
        (lambda study: gives(os.urandom(4)[0] / 512 + os.urandom(1)[0] / 1e6)(study), "second run"),
        (lambda study: gives(0, note=str(study.real.columns["ward"].labels))(study), "real label"),
    ],
)
def test_the_kit_refuses_a_broken_metric(work, breach):
    with pytest.raises(ContractError, match=breach):
        check_metric(probe(work)())


@pytest.mark.parametrize("work", [raises, gives(float("nan")), lambda study: [], sys.exit])
def test_a_broken_metric_is_inconclusive_and_quotes_nothing(cli, files, with_plugin, work):
    with_plugin(probe(work))
    rule = '[rules.probe]\nmeasure = "probe.size"\nwarn = { above = 0.5 }'
    (files / "p.toml").write_text(rule)
    run = cli("check", "real.csv", "honest.csv", "--policy", "p.toml", "--json", "--no-report")
    assert run.exit_code == 3
    assert json.loads(run.stdout)["verdict"] == "inconclusive"
    assert "Jones" not in run.output


def test_two_plugins_cannot_claim_one_name(with_plugin):
    with_plugin(probe(gives(0), "review"))
    with pytest.raises(PluginError, match="Two plugins claim the metric 'review'"):
        installed()


def test_plugins_are_listed(cli):
    listing = cli("plugins").stdout
    assert all(name in listing for name in ("discriminator.auc", "cart", "Column models"))


def test_a_third_party_plugin_installs_and_gates(cohort, files):
    site = files / "site"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--target", site, EXAMPLE], check=True)
    rounded = cohort["honest"].assign(rbans_total=cohort["honest"]["rbans_total"] // 5 * 5)
    rounded.to_csv(files / "rounded.csv", index=False)

    def run(*words):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, *words]
        return subprocess.run(command, cwd=files, env=environment, capture_output=True, text=True)

    policy = ["--policy", EXAMPLE / "policy.toml", "--json", "--no-report"]
    checked = run("-m", "gatekeeper", "check", "real.csv", "rounded.csv", *policy)
    result = json.loads(checked.stdout)
    assert checked.returncode == 1
    assert [rule["id"] for rule in result["rules"] if rule["outcome"] == "fail"] == [
        "round-numbers"
    ]
    assert result["versions"]["gatekeeper-digit-preference"] == "1.0.0"
    contract = "import runpy, sys; runpy.run_path(sys.argv[1])['test_keeps_the_contract']()"
    assert run("-c", contract, EXAMPLE / "test_contract.py").returncode == 0
