"""A catalog.yaml beside a catalog that is one file."""

import pytest

from routerchain import Catalog

EXPERTS = "[{name: poet, description: Poems, prompt_template: Rhyme}]"


@pytest.fixture
def routes(tmp_path):
    path = tmp_path / "routes.yaml"
    path.write_text(f"threshold: 0.7\nexperts: {EXPERTS}\n")
    return path


@pytest.mark.parametrize("name", ["catalog.yaml", "catalog.yml"])
@pytest.mark.parametrize(
    "text", ["threshold: 0.9", "treshold: 0.9", "model: [", "variables: {a: b}", "threshold 0.9"]
)
def test_its_settings_are_said_to_be_unused(routes, caplog, name, text):
    routes.with_name(name).write_text(text)
    assert Catalog.load(routes).threshold == 0.7
    assert f"{name}: These settings are not used" in caplog.text
    assert "at the top of routes.yaml" in caplog.text


@pytest.mark.parametrize("text", ["", "format: 1\nthreshold: 0.7", EXPERTS, f"experts: {EXPERTS}"])
def test_one_that_agrees_or_is_a_catalog_itself_is_no_problem(routes, text):
    routes.with_name("catalog.yaml").write_text(text)
    assert Catalog.inspect(routes)[1] == []


@pytest.mark.parametrize("command", [["check"], ["route", "A haiku"], ["eval", "cases.csv"]])
def test_commands_say_so(routes, cli, command):
    routes.with_name("catalog.yaml").write_text("threshold: 0.9")
    routes.with_name("cases.csv").write_text("input,destination\nA haiku,poet\n")
    result = cli(*command, "-c", "routes.yaml")
    assert "These settings are not used" in result.stdout + result.stderr
