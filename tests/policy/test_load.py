import pytest

from gatekeeper.errors import PolicyError
from gatekeeper.plugin.registry import installed
from gatekeeper.policy.load import load_policy, metrics_for, shipped

BASE = """
[rules.readers]
measure = "review.kappa"
warn = { above = 0.2 }
fail = { above = 0.4 }

[rules.tries]
measure = "attempts.count"
fail = { above = 5 }

[approvals]
roles = ["privacy-officer"]
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "base.toml").write_text(BASE)

    def load(text, encoding="utf-8"):
        (tmp_path / "own.toml").write_text(text, encoding=encoding)
        return load_policy(tmp_path / "own.toml", installed())

    return load


def test_a_rule_is_overridden_key_by_key(load):
    policy = load('extends = "base.toml"\n[rules.readers]\nfail = { above = 0.3 }', "utf-8-sig")
    readers = policy.rules["readers"]
    assert (readers.warn.above, readers.fail.above) == (0.2, 0.3)
    assert (policy.name, policy.extends, list(policy.rules)) == (
        "own",
        "base",
        ["readers", "tries"],
    )
    assert [metric.name for metric in metrics_for(policy, installed())] == ["review", "attempts"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("[rules.readers]\nfail = { above = 0.3 }", None),
        ('[rules.readers]\njudge = "assurance"', None),
        ("[rules.readers]\nfail = { above = 0.5 }", "Loosens the rule 'readers'"),
        ("[rules.readers]\nfail = false", "Loosens the rule 'readers'"),
        ("[rules.readers]\nfail = { above = 0.4, significant = true }", "Loosens"),
        ('[rules.readers]\njudge = "evidence"', "Loosens"),
        ('[rules.readers]\ncolumns = ["a"]', "Loosens"),
        ("[rules.readers]\nwaivable = true", "Lets the rule 'readers' of 'base' be waived"),
        ('drop = ["tries"]', "Drops the rule 'tries'"),
        ("[approvals]\nroles = []", "Drops the approval by 'privacy-officer'"),
        ("[settings.review]\nreaders = 2", "Changes the settings of the metric 'review'"),
    ],
)
def test_what_is_given_up_is_listed(load, change, expected):
    inherited, *own = load(f'extends = "base.toml"\n{change}').loosened
    assert "Extends no shipped policy" in inherited
    assert [expected in line for line in own] == ([True] if expected else [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "empty"', "has no rule"),
        ('extends = "standrad"', "Did you mean 'standard'"),
        ('extends = "own.toml"', "leads back"),
        ('extend = "standard"', "Did you mean 'extends'"),
        ('extends = "base.toml"\ndrop = ["trys"]', "Did you mean 'tries'"),
        ('extends = "base.toml"\nloosened = []', "is worked out"),
        ('[rules.r]\nmeasure = "review.kapa"\nfail = { above = 0.2 }', "mean 'review.kappa'"),
        ('[rules.r]\nmeasure = "review.kappa"\nfail = { abov = 0.2 }', "Did you mean 'above'"),
        ('[rules.r]\nmeasure = "review.kappa"\nfail = { above = 20 }', "runs from -1 to 1"),
        ('[rules.r]\nmeasure = "review.kappa"\nfail = { above = nan }', "finite"),
        ('[rules.r]\nmeasure = "review.kappa"\nfail = { below = 0.5, above = 0.1 }', "every value"),
        ('[rules.r]\nmeasure = "review.kappa"\nfail = {}', "give `below`"),
        ('[rules.r]\nmeasure = "review.kappa"', "needs a `fail`"),
        ('extends = "base.toml"\n[settings.reveiw]', "Did you mean 'review'"),
        ('extends = "base.toml"\n[settings.review]\nreader = 2', "Did you mean 'readers'"),
        ("rules = [", "not valid TOML"),
        ('extends = "base.toml"\n[rules.reader]\nwaivable = true', "Did you mean 'readers'"),
        ('extends = "base.toml"\n[rules.readers]\nfail = 0.3', "must be a table"),
        ('extends = "base.toml"\n[[rules]]', "must be a table"),
        ('extends = "standard"\n[scoreboard.privacy]\na = 1', "must be a list"),
        ('extends = "base.toml"\nformat = 2', "needs a later Gatekeeper"),
        (
            'extends = "base.toml"\n[rules.tries.fail]\nabove = 5\n'
            'unless = { measure = "review.kappa", below = 10 }',
            "unless: is out of range",
        ),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(PolicyError, match=message):
        load(text)


@pytest.mark.parametrize("name", shipped())
def test_each_shipped_policy_holds_privacy_and_explains_itself(cli, name):
    policy = load_policy(name, installed())
    assert set(load_policy("privacy", installed()).rules) <= set(policy.rules)
    assert all(rule.why for rule in policy.rules.values())
    sacred = [r for r in policy.rules.values() if r.measure.startswith(("copies.", "membership."))]
    assert sacred
    assert not any("fail" in rule.waivable_outcomes for rule in sacred)
    explained = cli("policy", "explain", name).stdout
    assert all(f"{rule} (" in explained for rule in policy.rules)
    assert name in cli("policy").stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('extends = "privacy"\nfalse_alarm_rate = 0.009', "Lowers the false-alarm rate"),
        ('extends = "privacy"\n[rules.membership]\nweight = 1.5', "Loosens the rule 'membership'"),
        ('extends = "standard"\nname = "public"', "Drops the need for a holdout of 'public'"),
    ],
)
def test_what_a_shipped_policy_would_have_caught_is_listed(load, text, expected):
    assert any(expected in line for line in load(text).loosened)


def test_a_further_test_loosens_nothing(load):
    added = '[rules.more]\nmeasure = "copies.holdout"\nfail = { significant = true }'
    assert load(f'name = "standard"\nextends = "standard"\n{added}').loosened == ()


def test_validate_refuses_with_exit_2(cli, tmp_path):
    (tmp_path / "bad.toml").write_text('name = "bad"')
    assert cli("policy", "validate", "bad.toml").exit_code == 2
    assert cli("policy", "validate", "standard").exit_code == 0
