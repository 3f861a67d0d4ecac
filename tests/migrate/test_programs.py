"""Old programs print what they used to, under `run` and on plain Python after `migrate`."""

import csv
import json
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PROGRAMS = sorted((HERE / "programs").glob("*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program(program, execute, write, request):
    if program.stem == "agent_destination":  # no other may need langchain-classic
        request.getfixturevalue("with_classic")
    assert execute(write(program.read_bytes())) == program.with_suffix(".expected").read_text()


def test_program_already_on_classic_needs_classic_no_longer(execute, write):
    program = HERE / "programs" / "manual_multi_prompt.py"
    text = program.read_text().replace("from langchain.", "from langchain_classic.")
    assert execute(write(text)) == program.with_suffix(".expected").read_text()


def test_classic_keeps_its_own_classes_and_takes_ours(execute, with_classic, write):
    program = write("""
        import sys
        import routerchain
        from langchain.chains import LLMChain, StuffDocumentsChain
        from langchain_classic.chains.llm import LLMChain as FromClassic
        from langchain.llms import OpenAI
        from langchain.prompts import PromptTemplate
        from langchain.schema import Document

        import langchain_classic.chains

        assert langchain_classic.__version__ and langchain_classic.chains.LLMChain is LLMChain
        print(LLMChain is FromClassic is routerchain.LLMChain)
        print(sys.modules["langchain_classic.chains.combine_documents.stuff"].LLMChain.__module__)
        inner = LLMChain(llm=OpenAI(), prompt=PromptTemplate.from_template("Read {text}"))
        print(StuffDocumentsChain(llm_chain=inner).run([Document(page_content="this")]))
    """)
    assert execute(program) == "True\nlangchain_classic.chains.llm\necho: Read this\n"


SURVEY_PROBE = """
import json, sys
outcomes = []
for statement in json.load(open(sys.argv[1])):
    try:
        exec(statement)
        outcomes.append(None)
    except ImportError as error:
        outcomes.append(str(error))
print(json.dumps(outcomes))
"""


def survey():
    with (HERE / "imports.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            module, name = row["module"], row["name"]
            if module.partition(".")[0] in ("langchain", "langchain_classic", "langchain_core"):
                statement = f"from {module} import {name}" if name else f"import {module}"
                yield statement, row["lives_today"].partition(".")[0]


def test_every_surveyed_import_resolves_or_gets_its_remedy(machine, cli, python, write):
    statements, homes = zip(*survey(), strict=True)
    probe = write(SURVEY_PROBE, "probe.py")
    under_run = json.loads(cli("run", probe, write(json.dumps(statements), "old.json")).stdout)
    for statement, home, error in zip(statements, homes, under_run, strict=True):
        if error or home in ("langchain_core", "langchain_openai", "langchain_text_splitters"):
            assert bool(error) == (home in ("langchain_classic", "langchain_community", "nowhere"))
        assert error is None or "pip install langchain-" in error, statement

    program = write("\n".join(f"{each}  # kept on its own line" for each in statements))
    (report,) = json.loads(cli("migrate", program, "--write", "--json").stdout)["files"]
    notes = {note["line"]: note["message"] for note in report["notes"]}
    assert [notes.get(line) for line in range(1, len(statements) + 1)] == under_run
    new = write(json.dumps(program.read_text().splitlines()), "new.json")
    after = json.loads(python(probe, new, warm="libraries").stdout)
    assert list(map(bool, after)) == list(map(bool, under_run))
