import numpy as np
import polars as pl
import pytest
from read_support import codings, read_table

from jointfair import InputError
from jointfair._data.coding import code_column, recode
from jointfair._data.labels import fold
from jointfair._data.numbers import to_numbers, to_weights
from jointfair._settings.checks import bands


def code(values, bins=None):
    column = code_column(pl.Series("x", values), None if bins is None else bands("x", bins))
    return column.coding, column.codes


def test_spellings_merge_under_the_commonest():
    coding, codes = code(["female", "FEMALE ", "Male", "female", "Female", " Male"])
    assert coding.labels == ("female", "Male")
    assert coding.merged == {"female": ("FEMALE", "Female", "female")}
    assert codes.tolist() == [0, 0, 1, 0, 0, 1]
    assert fold("Straße  Nord") == fold("STRASSE NORD")


def test_missing_is_a_level_apart_from_anything_spelled_like_it():
    coding, codes = code([None, " ", "(missing)", '"(missing)"', "NA", "null"])
    assert len({fold(label) for label in coding.labels}) == 5
    assert codes[0] == codes[1] == coding.missing == 4
    assert recode(coding, pl.Series(["(missing)", None])).tolist() == [codes[2], 4]


@pytest.mark.parametrize(
    "ordered",
    [
        ["-10", "-2", "0.5", "2", "10", "other"],
        ["1.25", "1.5", "2"],
        ["band 2", "Band 10", "c"],
        ["12/15/2023", "1/15/2024", "2/1/2024", "10/1/2024"],
        ["15.12.2023", "15.01.2024", "01.02.2024"],
        ["01/02/2024", "01/03/2024", "01/01/2025"],
        ["2023-12", "2024-2", "2024-10"],
        ["12/2023", "2/2024"],
        ["Dec 2023", "Jan 2024", "Apr 2024", "Sept 2024"],
        ["Dec-23", "Jan-24", "Apr-24"],
        ["January", "February", "April"],
        ["Q4 2023", "Q1 2024"],
        ["01/03/2024", "02/01/2024"],  # day or month first: left in natural order
    ],
)
def test_order_of_levels(ordered):
    assert code([None, *ordered[::-1]])[0].labels == (*ordered, "(missing)")


@pytest.mark.parametrize("seed", range(20))
def test_coding_ignores_row_order_and_keeps_each_rows_value(seed):
    rng = np.random.default_rng(seed)
    pool = [None, "a", "A", " a", "b", "B", "1", "1.0", "01", *(f"v{i}" for i in range(seed**2))]
    column = pl.Series("x", pool).gather(rng.integers(len(pool), size=50 + seed**2))
    coding, codes = code_column(column, many=True).coding, code_column(column, many=True).codes
    order = rng.permutation(len(column))
    shuffled = code_column(column.gather(order), many=True)
    assert shuffled.coding == coding
    assert np.array_equal(shuffled.codes, codes[order])
    assert np.array_equal(recode(coding, column), codes)
    expected = [(v or "(missing)").strip().lower().removesuffix(".0") for v in column]
    assert [coding.labels[c].lower() for c in codes] == expected


@pytest.mark.parametrize("dtype", [pl.String, pl.Int64, pl.Float64, pl.Categorical])
def test_a_level_that_first_appears_late(dtype):
    column = pl.Series("x", ["1", "9"] * 40_000 + ["5"]).cast(dtype)
    coding, codes = code(column)
    assert coding.labels == ("1", "5", "9")
    assert np.bincount(codes).tolist() == [40_000, 1, 40_000]


def test_bands_are_closed_below():
    coding, codes = code([29.9, 30, 44, 60, None], [30, 45, 60])
    assert coding.labels == ("<30", "[30, 45)", "[45, 60)", ">=60", "(missing)")
    assert codes.tolist() == [0, 1, 1, 3, 4]
    assert recode(coding, pl.Series(["50", "NA"])).tolist() == [2, 4]


def test_equal_bands_have_round_cuts_and_respect_ties():
    values = np.random.default_rng(0).lognormal(10, 1, 1000)
    coding, codes = code(values, 4)
    assert np.bincount(codes).tolist() == [250] * 4
    assert all(cut == round(cut) for cut in coding.cuts)
    assert np.bincount(code([0] * 80 + list(range(1, 21)), 2)[1]).tolist() == [80, 20]
    assert code([5, 5], 3)[0].labels == ("all",)


@pytest.mark.parametrize(
    "bins", [1, 10**9, True, 2.5, "4", [], [3, 3], [5, 1], [float("nan")], ["a"], range(10**12)]
)
def test_absurd_bins(bins):
    with pytest.raises(InputError, match="--bins"):
        code([1, 2], bins)


@pytest.mark.parametrize("values", [list(range(26)), [*(f"${i}.50" for i in range(26)), "unknown"]])
def test_many_numbers_need_bins_or_codes(values):
    assert len(code(values[:25] * 9)[0].labels) == 25
    with pytest.raises(InputError, match=r"--bins x=6[.\d]*,1\d,\d\d\).*--bins x=codes"):
        code(values * 9)
    assert len(code(values, "codes")[0].labels) == len(values)


def test_ids_are_refused_but_many_real_levels_are_not():
    names = [f"p{i}" for i in range(300)]
    with pytest.raises(InputError, match="looks like an ID"):
        code(names)
    assert code(names * 5)[1].dtype == np.uint16
    assert code([f"{i:02}" for i in range(50)] * 5)[0].labels[1] == "01"
    with pytest.raises(InputError, match="over 100,000"):
        code(np.arange(100_001), "codes")


def test_unseen_levels_recode_to_minus_one():
    coding, _ = code(["Female", "1"])
    assert recode(coding, pl.Series([" FEMALE", "Other", None])).tolist() == [1, -1, -1]
    assert recode(coding, pl.Series([1.0])).tolist() == [0]
    assert recode(coding, pl.Series([], dtype=pl.String)).tolist() == []
    assert recode(code([1, 9], [5])[0], pl.Series([None])).tolist() == [-1]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["$62,608.00", "-$5", "($1,000.50)"], [62608, -5, -1000.5]),
        (["£1,234"], [1234]),
        (["$1,234", "$12,500"], [1234, 12500]),
        (["12.5%", "7 %", "0.07%"], [0.125, 0.07, 0.0007]),
        (["1.234,5 €", "1.234", "−0,5"], [1234.5, 1234, -0.5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1,234,567", "1,234", "1,00,000"], [1234567, 1234, 100000]),
        (["1\u202f234,5", "1'234"], [1234.5, 1234]),
        (["TRUE", "false", " 1E-3 "], [1, 0, 0.001]),
        (["", "NA", "NaN", "null", "#N/A", " n/a ", None], [np.nan] * 7),
        ([True, False, None], [1, 0, np.nan]),
    ],
)
def test_numbers_as_people_write_them(texts, numbers):
    np.testing.assert_array_equal(to_numbers(pl.Series(texts)), numbers)


@pytest.mark.parametrize("text", ["high", "1 2", "1,5", "1.2.3", "5$5", "--1", "inf", "1e999", "$"])
def test_other_text_is_an_error_with_its_row(text):
    with pytest.raises(InputError, match=r"in row 2 \(counting from 0\)"):
        to_numbers(pl.Series("s", ["0.5", "0.25", text]))


@pytest.mark.parametrize("weight", [-1.0, None, float("nan"), float("inf")])
def test_bad_weights(weight):
    with pytest.raises(InputError, match=r"Weight column 'w'.*row 1"):
        to_weights(pl.Series("w", [0.0, weight]))


def test_a_full_stop_after_a_word_makes_no_new_level():
    table = read_table({"g": ["Male", "Male", "male.", "1.", "."]}, scores=[], groups=["g"])
    assert codings(table)[0].merged == {"Male": ("Male", "male.")}
