import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerchain.core.names import match_name

NAMES = [
    *("billing", "billing_eu", "computer science", "tech_support", "physics", "math", "物理"),
    *("c", "c++", "c#", ".net", "IT", "it", "plan_2024", "v1_2", "aws", "aws:s3", "a: b"),
    *("sales ", "Straße", "café"),
]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Billing", "billing"),
        (" billing\n", "billing"),
        ("BILLING-EU", "billing_eu"),
        ("computer_science", "computer science"),
        ("ComputerScience", "computer science"),
        ("Tech Support", "tech_support"),
        ("tech\\_support", "tech_support"),
        ("ｍａｔｈ", "math"),
        ("STRASSE", "Straße"),
        ("cafe\u0301", "café"),
        ("sales", "sales "),
        ("C", "c"),
        ("C++", "c++"),
        ("C#", "c#"),
        (".NET", ".net"),
        ("**IT**", "IT"),
        ('"Physics".', "physics"),
        ("<math>", "math"),
        ("billing: invoices, not physics", "billing"),
        ("math - sums: all kinds", "math"),
        ("math (sums)", "math"),
        ("物理：力和运动", "物理"),
        ("aws:s3: storage", "aws:s3"),
        ("a: b: letters", "a: b"),
    ],
)
def test_a_name_is_found_however_it_is_spelled(written, meant):
    assert match_name(written, NAMES) == meant


@pytest.mark.parametrize(
    "written",
    [
        *("metaphysics", "physic", "maths", "computer", "plan_2025", "v12", "aws:s4", "c-", "net"),
        *("It", "physics or math", "physics (or math)", "physics: math", "physics, math"),
        *("billing (EU)", "not billing", "", " ", "**", ": math"),
    ],
)
def test_a_similar_or_ambiguous_name_matches_nothing(written):
    assert match_name(written, NAMES) is None


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text(), min_size=1), st.text())
def test_an_exact_name_always_wins_and_no_other_is_made_up(names, written):
    assert [match_name(name, names) for name in names] == names
    assert match_name(written, names) in [None, *names]
