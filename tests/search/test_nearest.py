import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llvmlite import binding, ir

from gatekeeper import workers
from gatekeeper.data.schema import ColumnType
from gatekeeper.data.table import Column, Table
from gatekeeper.stats import compiled
from gatekeeper.stats.search import (
    NO_ROW,
    best_scores,
    bitmaps,
    blocks,
    by_euclid,
    by_gower,
    by_hamming,
    by_surprise,
    contributions,
    nearest,
    passes,
    reranked,
    shuffles,
)

ENCODINGS = [by_surprise, by_hamming, by_gower, by_euclid]
CODE = -8.0


def table(person=None, **cells):
    """A name that starts with "label" is a category."""
    frame, columns = pd.DataFrame(cells), {}
    for name in cells:
        is_label = name.startswith("label")
        frame[name] = frame[name].astype("category" if is_label else float)
        kind = ColumnType.CATEGORY if is_label else ColumnType.NUMBER
        columns[name] = Column(name, kind, codes=() if is_label else (CODE,))
    return Table("t", columns, frame, np.arange(len(frame)) if person is None else person)


def mixed(rng, rows, numbers=3, labels=2, distinct=50):
    def amounts():
        values = rng.integers(distinct, size=rows) / 4
        return np.where(rng.random(rows) < 0.1, rng.choice([np.nan, CODE], rows), values)

    cells = {f"x{n}": amounts() for n in range(numbers)}
    for n in range(labels):
        cells[f"label{n}"] = rng.zipf(2, rows).clip(max=distinct).astype(str)
    return table(rng.integers(rows // 2 + 1, size=rows), **cells)


def full_search(queries, reference, k, other_people):
    """Every pair, in plain numpy and in the same precision. Gives rows and scores."""
    is_product = queries.combine.name == "SURPRISE"
    total = np.full((len(queries), len(reference)), is_product, np.float32)
    exponent = np.zeros(total.shape, int)
    for c, cap in enumerate(queries.cap):
        high = np.maximum.outer(queries.high[:, c], reference.high[:, c])
        low = np.minimum.outer(queries.low[:, c], reference.low[:, c])
        term = np.minimum(high - low + queries.floor[:, [c]], cap)
        if is_product:
            total, carried = np.frexp(total * term)
            exponent += carried
        else:
            total += term if queries.combine.name == "SUM" else term * term
    cost = exponent + total.astype(float)
    if other_people:
        cost[np.equal.outer(queries.person, reference.person)] = np.inf
    rows = cost.argsort(axis=1, kind="stable")[:, :k]
    cost, total, exponent = (np.take_along_axis(a, rows, 1) for a in (cost, total, exponent))
    if is_product:
        nats = np.log(queries.cap.astype(float)).sum() - np.log(total) - exponent * np.log(2)
        return np.where(np.isinf(cost), NO_ROW, rows), np.where(np.isinf(cost), 0, nats)
    scores = cost if queries.combine.name == "SUM" else np.sqrt(cost)
    return np.where(np.isinf(cost), NO_ROW, rows), scores


def assert_exact(queries, reference, k, other_people=False):
    found = nearest(queries, reference, k, other_people=other_people)
    rows, scores = full_search(queries, reference, k, other_people)
    np.testing.assert_array_equal(found.rows[:, : len(reference)], rows)
    np.testing.assert_allclose(found.scores[:, : len(reference)], scores, atol=1e-5)
    best = best_scores(queries, reference, other_people=other_people)
    np.testing.assert_array_equal(best, found.scores[:, 0])


@settings(max_examples=120)
@given(
    encode=st.sampled_from(ENCODINGS),
    rows=st.sampled_from([1, 2, 63, 64, 65, 300, 5000]),
    numbers=st.integers(0, 4),
    labels=st.integers(1, 3),
    distinct=st.sampled_from([1, 3, 50, 10**6]),
    k=st.sampled_from([1, 4, 70]),
    own=st.booleans(),
)
def test_pruning_gives_what_the_full_search_gives(encode, rows, numbers, labels, distinct, k, own):
    rng = np.random.default_rng([rows, numbers, labels, distinct, k])
    real, other = (mixed(rng, size, numbers, labels, distinct) for size in (rows, 40))
    queries = encode(real, real).take(np.arange(min(rows, 40))) if own else encode(real, other)
    assert_exact(queries, encode(real, real), k, other_people=own)


@pytest.mark.parametrize("encode", ENCODINGS)
def test_reranking_gives_the_scores_and_order_of_a_search(encode):
    real = mixed(np.random.default_rng(0), 12, numbers=120)
    points, other = encode(real, real), by_gower(real, real)
    found = reranked(points, points, nearest(other, other, 14, other_people=True))
    searched = nearest(points, points, 14, other_people=True)
    np.testing.assert_allclose(found.scores, searched.scores, rtol=1e-5)
    assert ((found.rows == NO_ROW) == (searched.rows == NO_ROW)).all()


def test_a_very_wide_table_neither_underflows_nor_overflows():
    rng = np.random.default_rng(0)
    real = mixed(rng, 150, numbers=700, distinct=10**6)
    points = by_surprise(real, real)
    assert_exact(points, points, 3)
    assert nearest(points, points).scores.min() > 2500


@pytest.mark.parametrize("encode", ENCODINGS)
def test_a_table_too_wide_to_sift_gives_what_the_full_search_gives(encode):
    real = mixed(np.random.default_rng(0), 4500, numbers=100, labels=100, distinct=4)
    points = encode(real, real)
    assert_exact(points.take(np.arange(20)), points, 8, other_people=True)


@pytest.mark.parametrize("columns", [1, 4, 5, 33, 63, 64])
@pytest.mark.parametrize("rows", [2, 1024, 1025, 3000])
@pytest.mark.parametrize("own", [True, False])
def test_bitmaps_count_what_the_full_search_counts(columns, rows, own):
    rng = np.random.default_rng([columns, rows])
    real = mixed(rng, rows, numbers=columns - 1, labels=1, distinct=3)
    points = replace(by_hamming(real, real), person=np.arange(rows) * 2 // rows)
    queries = points.take(np.r_[: min(rows, 40), rows - 1])  # each equals a row in every column
    counted = bitmaps.fewest_differences(queries, points, own)
    assert (counted is None) == (columns == 64)
    assert_exact(queries, points, 1, other_people=own)


def test_bitmaps_too_large_to_keep_are_left_to_the_tree():
    real = table(label=np.arange(30_000).astype(str))
    points = by_hamming(real, real)
    assert bitmaps.fewest_differences(points, points, True) is None
    assert (best_scores(points, points, other_people=True) == 1).all()


def test_surprise_is_the_share_between_with_the_querys_own_cell():
    real = table(x=[1, 2, 2, 5, np.nan, CODE], label=["a", "a", "b", "c", "c", None])
    release = table(x=[3, np.nan, CODE], label=["a", "new", None])
    queries, points = by_surprise(real, release), by_surprise(real, real)
    shares = np.exp(-contributions(queries, points, np.array([0, 0, 1, 2]), np.array([0, 4, 4, 5])))
    np.testing.assert_allclose(shares * 7, [[4, 3], [7, 7], [2, 7], [2, 2]])
    within = np.exp(-contributions(points, points, np.array([0]), np.array([1])))
    np.testing.assert_allclose(within * 6, [[3, 2]])


def test_distinct_values_come_in_order_with_a_blank_last():
    real = table(x=[3, np.nan, -0.0, 0, 3], label=["b", None, "a", "b", "a"])
    for name, values, places in (
        ("x", [0, 3, np.nan], [1, 2, 0, 0, 1]),
        ("label", [0, 1, np.nan], [1, 2, 0, 1, 0]),
    ):
        np.testing.assert_equal(real.distinct(name), (values, places))


def test_labels_are_matched_by_their_text_even_where_the_population_lacks_them():
    real, first, second = (
        table(label=cells) for cells in (["m"], ["m", "y", "z"], ["a", "m", "z"])
    )
    found = nearest(by_hamming(real, first), by_hamming(real, second))
    assert (found.rows[:, 0].tolist(), found.scores[:, 0].tolist()) == ([1, 0, 2], [0, 1, 0])


@pytest.mark.parametrize(
    ("encode", "distance"), [(by_hamming, 2), (by_gower, 0.25 + 1), (by_euclid, 1.25**0.5)]
)
def test_known_distances(encode, distance):
    real = table(x=[0, 4], flag=[0, 1], label=["a", "a"])
    release = table(x=[1], flag=[0], label=["b"])
    assert best_scores(encode(real, release), encode(real, real)) == pytest.approx([distance])


def test_a_rare_flag_keeps_a_bin_of_its_own():
    real = table(flag=[0] * 999 + [1])
    assert best_scores(*[by_hamming(real, real)] * 2, other_people=True)[-2:].tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("encode", ENCODINGS)
def test_enormous_and_tiny_numbers_give_finite_scores(encode):
    real = table(x=[-1e307, 0, 1e307], y=[0, 1e-300, 2e-300])
    release = table(x=[1.7e308, 1], y=[1e300, -1e300])
    assert np.isfinite(nearest(encode(real, release), encode(real, real), 3).scores).all()


def test_missing_neighbours_are_marked():
    real = table(np.array([7, 7]), x=[1, 2])
    points = by_gower(real, real)
    found = nearest(points, points, 2, other_people=True)
    assert (found.rows == NO_ROW).all()
    assert np.isinf(found.scores).all()
    assert nearest(points, points.take(np.arange(0))).rows.tolist() == [[NO_ROW]] * 2
    assert nearest(points.take(np.arange(0)), points, 3).rows.shape == (0, 3)


def test_tables_encoded_differently_are_refused():
    real = table(x=[1, 2], y=[3, 4])
    with pytest.raises(ValueError, match="not encoded alike"):
        nearest(by_gower(real, real), by_gower(real, real, ["x"]))


def test_a_cell_that_is_not_a_number_is_refused():
    real = table(x=[1, 2])
    points = by_gower(real, real)
    with pytest.raises(ValueError, match="not a finite number"):
        nearest(points, replace(points, low=points.low * np.nan))


def test_blocks_cores_and_pickling_change_nothing(monkeypatch):
    real = mixed(np.random.default_rng(0), 3000)
    points = by_surprise(real, real)
    usual = nearest(points, points, 4, other_people=True)

    def one_by_one(work, common, parts):
        work, common = pickle.loads(pickle.dumps((work, common)))
        return (work(common, part) for part in parts)

    monkeypatch.setattr(blocks, "BLOCK", 37)
    token = workers.executor.set(one_by_one)
    other = nearest(points, points, 4, other_people=True)
    workers.executor.reset(token)
    np.testing.assert_array_equal(usual.rows, other.rows)
    np.testing.assert_array_equal(usual.scores, other.scores)


@pytest.mark.parametrize("encode", ENCODINGS)
@pytest.mark.parametrize("distinct", [3, 10**6])
def test_a_tree_of_several_levels_gives_what_the_full_search_gives(encode, distinct):
    real = mixed(np.random.default_rng(0), 270_000, numbers=2, labels=1, distinct=distinct)
    points = encode(real, real)
    assert_exact(points.take(np.arange(6)), points, 5, other_people=True)


@pytest.mark.parametrize("distinct", [150, 300, 2000, 10**6])
@pytest.mark.parametrize("own", [True, False])
def test_several_passes_give_what_the_full_search_gives(monkeypatch, distinct, own):
    rng = np.random.default_rng(distinct)
    real, other = (mixed(rng, size, numbers=5, distinct=distinct) for size in (9000, 200))
    points = by_surprise(real, real)
    queries = points.take(np.arange(200)) if own else by_surprise(real, other)
    # As for events, whose counts leave out the person's own.
    queries = replace(queries, floor=queries.floor - (queries.high - queries.low) // 2)
    monkeypatch.setattr(passes, "FEWEST_ROWS", 0)
    assert len([*passes.passes(queries, points)]) == 6
    assert_exact(queries, points, 8, other_people=own)


@pytest.mark.parametrize("encode", ENCODINGS)
def test_rows_that_all_but_tie_are_not_ruled_out(encode):
    rng = np.random.default_rng(0)
    real = table(
        **{f"x{n}": rng.integers(2, size=9000) + rng.random(9000) / 1e6 for n in range(17)}
    )
    points = encode(real, real)
    assert_exact(points.take(np.arange(60)), points, 8, other_people=True)


@pytest.mark.parametrize("features", ["", "+ssse3,+sse4.1,+avx,+avx2"])
def test_a_processor_with_narrower_vectors_gives_the_same(tmp_path, features):
    if not set(features.split(",")) <= {"", *binding.get_host_cpu_features().flatten().split(",")}:
        pytest.skip("this processor cannot run that one's code")
    real = mixed(np.random.default_rng(0), 5000, numbers=20, distinct=500)
    both = points, labels = by_surprise(real, real), by_hamming(real, real)
    script = (
        "import pickle, sys; from gatekeeper.stats.search import best_scores, nearest;"
        "points, labels = pickle.load(sys.stdin.buffer);"
        "print(nearest(points, points, 3).scores.tolist());"
        "print(best_scores(labels, labels, other_people=True).tolist())"
    )
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    plain |= {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, input=pickle.dumps(both), env=os.environ | plain)
    assert printed.decode().splitlines() == [
        str(nearest(points, points, 3).scores.tolist()),
        str(best_scores(labels, labels, other_people=True).tolist()),
    ]


@pytest.mark.parametrize("feature", shuffles.INSTRUCTIONS)
def test_each_kind_of_processor_has_its_look_up(feature):
    vector, module = ir.VectorType(ir.IntType(8), 64), ir.Module()
    function = ir.Function(module, ir.FunctionType(vector, [vector, vector]), "look_up")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(shuffles.look_up(builder, *function.args, shuffles.INSTRUCTIONS[feature]))
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple("aarch64" if feature == "+neon" else "x86_64")
    except RuntimeError:
        pytest.skip("this LLVM cannot compile for that processor")
    machine = target.create_target_machine(features=feature)
    assert re.search(
        "vpermb|pshufb|tbl", machine.emit_assembly(binding.parse_assembly(str(module)))
    )


def test_a_kernel_follows_a_change_in_a_function_that_it_calls(tmp_path):
    start = "from gatekeeper.stats.compiled import compiled, inlined\n"
    (tmp_path / "outer.py").write_text(
        f"{start}from inner import step\n@compiled\ndef kernel(): return step()\nprint(kernel())"
    )
    for answer in (1, 22):
        (tmp_path / "inner.py").write_text(f"{start}@inlined\ndef step(): return {answer}")
        assert int(subprocess.check_output([sys.executable, tmp_path / "outer.py"])) == answer


def test_a_kernel_that_cannot_be_cached_still_runs():
    assert compiled.compiled(eval("lambda number: number + 1"))(1) == 2
