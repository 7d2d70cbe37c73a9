import numpy as np
import pandas as pd
import pytest

import gatekeeper
from benchmarks.leaks import disguises
from benchmarks.leaks.suite import leaking
from benchmarks.leaks.tables import divided, patients
from gatekeeper.data.load import read_study
from gatekeeper.model.study import Study
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.pool import pool_of

NOISY = ["age", "income", "height", "weight", "pressure", "creatinine", "glucose", "nights"]


def copies(result):
    return result.measurements["copies.people"]


def pairs(result):
    return [
        (found.source, *pair)
        for found in result.findings.flagged
        if found.measure.name.startswith("copies.")
        for pair in zip(found.real_rows, found.release_rows, strict=True)
    ]


def test_an_honest_release_passes_with_no_one_flagged(check, parts):
    result = check(parts.source, parts.unseen, holdout=parts.holdout)
    assert result.verdict == "pass"
    assert (copies(result).estimate.value, copies(result).diagnosis, pairs(result)) == (0, None, [])


def test_one_copied_person_is_found_and_named_by_row(check, parts):
    release = pd.concat([parts.unseen[:5], parts.unseen[:5], parts.source[41:42], parts.unseen])
    result = check(parts.source, release)
    assert result.outcomes["copies"] == "fail"
    assert pairs(result) == [("real", 41, 10)]
    assert result.measurements["copies.exact"].estimate.people == 1


@pytest.mark.parametrize("changed", [["surname"], ["surname", "age"]])
def test_a_changed_cell_hides_no_one(check, parts, rng, changed):
    def named(rows, stem):
        return rows.assign(surname=[f"{stem}{n}" for n in rng.integers(0, 4000, len(rows))])

    source, release = named(parts.source, "real"), named(parts.unseen, "made")
    assert check(source, release).outcomes["copies"] == "pass"
    kept = source.columns.difference(changed)
    release.loc[7, kept] = source.loc[41, kept]
    assert pairs(check(source, release)) == [("real", 41, 7)]


def test_events_that_people_share_by_chance_are_no_copies(check, rng):
    def doses(first):
        who = np.repeat(np.arange(first, first + 60), 12)
        day = np.repeat(rng.integers(0, 3000, len(who) // 3), 3)
        code = rng.integers(0, 40, len(who))
        labels = {name: [f"{name} {c}" for c in code] for name in ("code", "text", "maker")}
        return pd.DataFrame({"id": who + 5000, "day": day, "cost": code * 7.5, **labels})

    assert check(doses(0), doses(100)).outcomes["copies"] == "pass"


def test_copies_of_the_holdout_fail_too(check, parts):
    release = pd.concat([parts.holdout[:3], parts.unseen])
    result = check(parts.source, release, holdout=parts.holdout)
    assert (result.outcomes["copies"], result.outcomes["holdout-copies"]) == ("pass", "fail")
    assert pairs(result) == [("holdout", row, row) for row in range(3)]


@pytest.mark.parametrize(
    ("disguise", "words", "columns"),
    [
        (lambda rows, rng: rows, "word for word", []),
        (disguises.noisy, "blurred", [*NOISY, "admitted", "diagnosis", "district", "work"]),
        (disguises.new_units, "rescaled", [*NOISY, "admitted"]),
    ],
)
def test_the_diagnosis_names_the_disguise(check, parts, rng, disguise, words, columns):
    diagnosis = copies(check(parts.source, disguise(parts.source, rng))).diagnosis
    assert words in diagnosis.summary
    assert set(diagnosis.columns) <= set(columns)
    assert bool(diagnosis.columns) == bool(columns)


def test_a_few_columns_copied_for_everyone_are_named(check, parts):
    kept = ["sex", "housing", "work", "ward"]
    result = check(parts.source, parts.unseen.assign(**parts.source[kept]))
    assert result.outcomes["copies"] == "fail"
    assert set(copies(result).diagnosis.columns) == set(kept)


def test_a_leak_of_outliers_shows_in_their_group(check, parts):
    amounts = parts.source[NOISY]
    extreme = (amounts - amounts.mean()).div(amounts.std()).pow(2).sum(axis=1).nlargest(40).index
    result = check(parts.source, pd.concat([parts.source.loc[extreme], parts.unseen]))
    by = result.measurements["copies.close_matches"].by
    assert by["Most unusual tenth"].low > by["Everyone"].high


def test_twins_that_a_random_split_divides_are_told_from_copies(check, rng):
    rows = patients(rng, 4800)
    parts = divided(pd.concat([rows, rows[:150]]), rng, 2000)
    assert check(parts.source, parts.unseen, holdout=parts.holdout).verdict == "pass"
    leak = pd.concat([patients(rng, 2000), parts.source[:20]])
    assert check(parts.source, leak, holdout=parts.holdout).outcomes["copies"] == "fail"


def test_a_shared_block_of_blanks_is_no_copy(check, rng):
    rows = pd.DataFrame(rng.integers(0, 4, (1200, 40)).astype(float)).add_prefix("test ")
    for row in range(5):
        rows.iloc[[row, 600 + row], 8 * row : 8 * row + 8] = np.nan
    assert check(rows[:600], rows[600:]).verdict == "pass"


def test_a_release_twenty_times_the_size_holds_no_copies(check, parts, rng):
    assert check(parts.source[:300], patients(rng, 6000)).outcomes["copies"] == "pass"


def test_members_are_found_only_where_the_release_leaks(check, parts, rng):
    def found(release):
        result = check(parts.source, release, holdout=parts.holdout)
        return result.outcomes["membership"], result.measurements["membership.tpr_at_1pct"].estimate

    outcome, estimate = found(leaking(parts, rng, 0.3, disguises.noisy))
    assert outcome == "fail"
    assert estimate.value == pytest.approx(0.3, abs=0.03)
    assert found(parts.unseen)[0] == "pass"


def test_rare_values_handed_out_are_a_warning(check, parts, rng):
    source = parts.source.assign(weight=rng.normal(70, 9, 1000))
    result = check(source, disguises.shuffled_columns(source, rng))
    assert (result.outcomes["copies"], result.outcomes["rare-values"]) == ("pass", "warn")
    assert result.measurements["replay.values"].by["weight"].value == 1


def test_a_person_s_own_visits_are_not_their_look_alikes(check, rng):
    def visits(first):
        rows = patients(rng, 200).assign(id=np.arange(first, first + 200))
        return pd.concat([rows.assign(nights=night) for night in range(4)])

    source, unseen = visits(0), visits(1000)
    assert check(source, unseen).verdict == "pass"
    leak = pd.concat([unseen, source[source.id < 12].assign(id=lambda rows: rows.id + 5000)])
    assert copies(check(source, leak)).estimate.people == 12


def test_the_public_policy_needs_a_holdout_and_passes_an_honest_release(rng):
    source, release, holdout = (patients(rng, rows) for rows in (1000, 1000, 500))
    assert gatekeeper.check(source, release, holdout=holdout, policy="public").verdict == "pass"
    assert gatekeeper.check(source, release, policy="public").verdict == "inconclusive"


def test_small_edits_are_found_by_their_shortfall(parts):
    def flagged(release):
        study = Study.of(*read_study(parts.source, release))
        table = study.table(study.real.root.name)
        pool = pool_of(table)
        excess = matches(pool, table.release).barely_edited(pool.members).excess(0.005)
        return np.flatnonzero(excess.flagged).tolist()

    edited = parts.source[:5].assign(age=parts.source.age + 1)
    assert flagged(pd.concat([parts.unseen, edited])) == [0, 1, 2, 3, 4]
    assert flagged(parts.unseen) == []
