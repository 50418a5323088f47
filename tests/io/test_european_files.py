"""Amounts as a spreadsheet saves them outside the English-speaking world."""

import shlex

import duckdb
import numpy as np
import polars as pl
import pytest
from read_support import read_table, save

import jointfair as jf


def amounts(data, **options):
    return read_table(data, ["s"], ["g"], options=options).scores["s"].tolist()


def text(values, separator=";"):
    return "".join(f"{g}{separator}{s}\r\n" for g, s in [("g", "s"), *(("a", v) for v in values)])


@pytest.mark.parametrize(
    "content",
    [
        text(["980", "1.020"]),
        text(["980", "1.020"], "\t"),
        text(["980"] * 300 + ["1.020"]),
        text(["1.100"] * 300 + ["980", "1.020"]),
        "g;s;tariff\na;980;3.1\na;1.020;3.2\n",
    ],
    ids=["semicolons", "tabs", "ascending", "descending", "beside a code"],
)
def test_whole_amounts_over_a_thousand_are_never_taken_for_fractions(tmp_path, content):
    path = save(tmp_path, content)
    with pytest.raises(jf.InputError, match=r"ambiguous.*--decimal"):
        amounts(path)
    assert amounts(path, decimal=",")[-2:] == [980, 1020]


def test_a_late_decimal_point_settles_a_file_with_semicolons(tmp_path):
    assert amounts(save(tmp_path, text(["980"] * 300 + ["1.020", "0.5"])))[-2:] == [1.02, 0.5]


def test_whole_amounts_are_repaired_with_decimal_commas(tmp_path):
    rows = "".join(f"{'ab'[k % 2]};{100 + k * (1 + k % 2)}\n" for k in range(100))
    jf.repair(save(tmp_path, "g;s\n" + rows), "s", "g", output=tmp_path / "out.csv")
    written = (tmp_path / "out.csv").read_text()
    assert "," in written and "." not in written


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1.234,50 EUR", "12,00 €", " -   € "], [1234.5, 12, 0]),
        (["CHF 1'234.50", "CHF 12.-"], [1234.5, 12]),
        (["1 234,50 kr", "kr. 12,-"], [1234.5, 12]),
        (["1 234,50 zł", "-12 zł"], [1234.5, -12]),
        (["1.234,-", "#NV", "#¡DIV/0!", "#VALEUR!"], [1234, np.nan, np.nan, np.nan]),
    ],
)
def test_currencies_and_errors(tmp_path, values, expected):
    np.testing.assert_equal(amounts(save(tmp_path, text(values))), expected)


@pytest.mark.parametrize("engine", [lambda t: t, pl.DataFrame.lazy, lambda t: duckdb.from_arrow(t)])
def test_two_currencies_are_not_one_scale(engine):
    table = pl.DataFrame({"g": ["a", "b"] * 20, "s": ["12,50 €", "CHF 12,50"] * 20})
    with pytest.raises(jf.InputError, match="currencies, such as CHF and EUR"):
        jf.audit(engine(table), "s", "g")


@pytest.mark.parametrize("word", ["Summe", "Gesamtergebnis", "Total général", "Totaal", "Totale"])
def test_a_closing_total_is_refused(tmp_path, word):
    with pytest.raises(jf.InputError, match="Delete that row"):
        amounts(save(tmp_path, text(["1,5", "2,5"]) + f"{word};4,0\r\n"))


def test_the_remedy_for_a_word_with_a_comma_can_be_typed(tmp_path):
    path = save(tmp_path, text(["1,5", "offen, folgt"]))
    with pytest.raises(jf.InputError) as refusal:
        amounts(path)
    typed = str(refusal.value).partition("(--missing")[2].partition(").")[0]
    assert shlex.split(typed) == ['s="offen, folgt"']


@pytest.mark.parametrize(
    "name", ["Police", "Vertragsnummer", "num_contrat", "N° de police", "VSNR"]
)
def test_a_policy_in_several_rows_is_noticed(name):
    policy = np.repeat(np.arange(60), 2)
    with pytest.raises(jf.InputError, match="looks like an identifier"):
        jf.audit({name: policy, "g": policy % 2, "s": np.arange(120.0)}, "s", "g")


@pytest.mark.parametrize("engine", [lambda t: t, pl.DataFrame.lazy, lambda t: duckdb.from_arrow(t)])
@pytest.mark.parametrize("form", ["{} €", "EUR {}", "kr. {}"])
def test_a_point_in_a_continental_amount_may_separate_thousands(engine, form):
    table = pl.DataFrame(
        {"g": ["a", "b"] * 20, "s": [form.format("980"), form.format("1.200")] * 20}
    )
    with pytest.raises(jf.InputError, match="ambiguous"):
        jf.audit(engine(table), "s", "g")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["USD 1,200", "$980"], [1200, 980]),
        (["1.200 €", "9.50 €"], [1.2, 9.5]),
        (["5 zł", "6 PLN"], [5, 6]),
        (["kr. 5", "kr. 980"], [5, 980]),
    ],
)
def test_amounts_that_are_not_in_doubt(values, expected):
    assert amounts({"g": ["a", "a"], "s": values}) == expected


@pytest.mark.parametrize("word", [".-", ",-"])
def test_a_dash_needs_an_amount_before_it(word):
    with pytest.raises(jf.InputError, match="not a number"):
        amounts({"g": ["a", "a"], "s": ["3", word]})
