"""How many members `linked` gives away, to attacks that share no code with the gate.

python -m benchmarks.history_attacks DATA_SET CUTS TIMES cuts `pbc` or `nafld` in three: members,
non-members, and the attacker's own people, from whom he makes a shadow release. Each score is how
much better the release fits a person than the shadow does. TIMES is the release's size.
"""

import sys

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.stats import rankdata

import gatekeeper
from benchmarks.histories import Tables, cut, read

MOST_PEOPLE = 1500  # in each third


def lines(tables: Tables) -> dict[str, pd.DataFrame]:
    """Each table's numbers by person, with the gap before each row. Kinds stand apart."""
    found = {}
    for name, table in tables.items():
        table = table.assign(id=pd.to_numeric(table["id"]))
        parts = table.groupby("test") if "test" in table else [("", table)]
        for kind, part in parts:
            part = part.set_index("id").select_dtypes("number").astype(float)
            if name != "patients":
                part = part.sort_values(part.columns[0])
                part["gap"] = part.iloc[:, 0].groupby(level=0).diff()
            found[name + kind] = part
    return found


def fit(targets: pd.DataFrame, release: pd.DataFrame, scale: pd.DataFrame) -> pd.DataFrame:
    """For each row: how often its values, and their pairs with the previous row's, are in the
    release; how dense the release is near each value; and how near the nearest row is."""
    scores = dict.fromkeys(("values", "pairs", "density"), 0.0)
    places = []
    for name in targets:
        own, theirs = targets[name], release[name]
        pairs = [side + 1e-6 * side.groupby(level=0).shift() for side in (own, theirs)]
        for score, (a, b) in {"values": (own, theirs), "pairs": pairs}.items():
            scores[score] += np.log(a.map(b.value_counts()).fillna(0) / len(b) + 0.5 / len(scale))
        known = np.sort(scale[name].dropna())
        places.append([np.searchsorted(known, side) / max(len(known), 1) for side in (own, theirs)])
        near = np.sort(places[-1][1]).searchsorted(places[-1][0] + [[-0.005], [0.0051]])
        scores["density"] += np.log((near[1] - near[0]) / len(theirs) + 0.002)
    own, theirs = (np.column_stack(side) for side in zip(*places, strict=True))
    scores["nearest"] = -np.log(KDTree(theirs).query(own)[0] + 1e-3)
    return pd.DataFrame({n: np.asarray(s) for n, s in scores.items()}, targets.index)


def scores(targets: Tables, release: Tables, shadow: Tables, own: Tables) -> pd.DataFrame:
    theirs, made, control, scale = map(lines, (targets, release, shadow, own))
    rows = pd.concat(
        fit(part, made[n], scale[n]) - fit(part, control[n], scale[n])
        for n, part in theirs.items()
        if n in made and n in control
    ).groupby(level=0)
    found = rows.sum().div(rows.size() ** 0.5, axis=0).assign(closest=rows["nearest"].max())
    return found.assign(together=(found / found.std()).sum(axis=1))


def resampled(tables: Tables, people: int, seed: int) -> Tables:
    """A control that must be caught: the real histories, with 2% noise."""
    rng, release = np.random.default_rng(seed), {}
    for name, table in tables.items():
        numbers = table.select_dtypes("number").drop(columns="id")
        release[name] = table.assign(**(numbers * rng.normal(1, 0.02, numbers.shape)).round(1))
    return release


def synthesized(tables: Tables, people: int, seed: int) -> Tables:
    return dict(gatekeeper.synthesize(tables, rows=people, seed=seed))


def main(name: str, cuts: str, times: str) -> None:
    tables = read(name)
    parts = max(3, len(tables["patients"]) // MOST_PEOPLE)
    for make in (synthesized, resampled):
        found = []
        for seed in range(int(cuts)):
            members, others, own = cut(tables, seed, parts)[:3]
            people = int(times) * len(members["patients"])
            targets = {n: pd.concat([members[n], others[n]]) for n in tables}
            each = scores(targets, make(members, people, seed), make(own, people, seed), own)
            found.append(each.assign(member=each.index.isin(members["patients"]["id"])))
        everyone = pd.concat(found)
        member = everyone.pop("member").to_numpy()
        for score, values in everyone.items():
            auc = (rankdata(values)[member].mean() - (member.sum() + 1) / 2) / (~member).sum()
            caught = np.mean(values[member] > np.quantile(values[~member], 0.99))
            print(
                f"{make.__name__}, {score}: AUC {auc:.3f}, {caught:.1%} found at 1% false positives"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
