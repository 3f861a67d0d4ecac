import pytest

from routerchain.catalog import Catalog, Expert
from routerchain.catalog.template import fill, variables_of
from routerchain.core.errors import InputError
from routerchain.core.history import History, Turn

HISTORY = History((Turn("Hi", "Hello"),))
EARLIER = [("user", "Hi"), ("assistant", "Hello")]


@pytest.mark.parametrize(
    ("prompt", "context", "messages"),
    [
        ("Be kind.", "", [("system", "Be kind."), *EARLIER, ("user", "Why?")]),
        ("", "", [*EARLIER, ("user", "Why?")]),
        ("Q: {input}", "", [*EARLIER, ("user", "Q: Why?")]),
        ("{history}\nQ: {input}", "", [("user", "Human: Hi\nAI: Hello\nQ: Why?")]),
        ("Use: {context}", "a {b}", [("system", "Use: a {b}"), *EARLIER, ("user", "Why?")]),
    ],
)
def test_the_finished_prompt(prompt, context, messages):
    assert Expert("a", prompt=prompt).messages("Why?", history=HISTORY, context=context) == messages


def test_passages_follow_a_prompt_that_has_no_place_for_them():
    [(_, system), _] = Expert("a", prompt="Be kind.").messages("Why?", context="A passage")
    assert system.startswith("Be kind.\n\n") and system.endswith("\n\nA passage")


def test_values_are_never_templates():
    expert = Expert("a", prompt="{today}: {input}", variables=(("key", "secret"),))
    assert expert.messages("{key}", values={"today": "{input}", "input": "other"}) == [
        ("user", "{input}: {key}")
    ]


def test_a_missing_value_is_named():
    with pytest.raises(InputError, match=r"needs a value for \{today\}"):
        Expert("a", prompt="{today}").messages("Why?")


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ('{"a": {"b": {x}}}', '{"a": {"b": 1}}'),
        ("{{x}} {{{x}}}", "{x} {1}"),
        ("{} {0} {x y} {x.y} {公司}", "{} {0} {x y} {x.y} 2"),
    ],
)
def test_only_an_identifier_in_braces_is_a_variable(template, filled):
    assert fill(template, {"x": 1, "公司": 2}) == filled
    assert variables_of(template) <= {"x", "公司"}


@pytest.mark.parametrize(
    ("prompt_template", "sent"),
    [
        ('{{"a": {{"b": "{{id}}"}}}} {input}', '{"a": {"b": "{id}"}} Why?'),
        ('{"a": {"b": true}} {input}', '{"a": {"b": true}} Why?'),
    ],
)
def test_prompt_infos_may_double_their_braces_or_not(prompt_template, sent):
    info = {"name": "a", "description": "/users/{id}", "prompt_template": prompt_template}
    expert = Catalog.from_prompt_infos([info])["a"]
    assert expert.messages("Why?") == [("user", sent)]
    assert expert.description == "/users/{id}"
