import json

import pytest

from routerchain import (
    Catalog,
    Decision,
    Expert,
    InputError,
    Sessions,
    Turn,
    check_catalog,
    suggest_examples,
    suggest_experts,
)
from routerchain.classifier import Classifier

PHYSICS = ["What is Newton's second law?", "How does gravity bend light?", "What is momentum?"]
COOKING = ["How long do I boil an egg?", "A good recipe for soup?", "How do I bake bread?"]
VISAS = [
    "Do I need a visa for Japan?",
    "How do I apply for a tourist visa?",
    "visa rules for India",
]
DOGS = ["How do I train my puppy?", "What should I feed my puppy?", "My puppy won't stop barking"]


@pytest.fixture
def thin(write):
    write("thin/cooking.md", "---\ndescription: Cooking and recipes\n---\nCook.\n")
    header = "# Keep this note\ndescription: Physics\ntests:\n  - What is entropy?"
    return write("thin/physics.md", f"---\n{header}\n---\nTeach.\n").parent


def replying(**replies):
    """Answers each request by the expert that it is for."""

    def reply(handler, body):
        name = body["messages"][-1]["content"].split("\n\n")[1].partition(":")[0]
        return json.dumps(replies[name]) if isinstance(replies[name], list) else replies[name]

    return reply


def test_drafts_that_clash_are_dropped_and_nothing_is_written(thin, chat, provider):
    stray = "What is a good recipe for cooking chicken soup?"
    clashes = ["what is entropy", "Can you help?", stray]
    provider.always = replying(physics=PHYSICS * 2 + clashes, cooking=[*COOKING, "Can you help?"])
    before = Catalog.load(thin)
    _, physics = suggest_examples(thin, chat)
    assert physics.examples == PHYSICS
    assert physics.dropped == {
        "what is entropy": "it is already a test of physics",
        "Can you help?": "it was drafted for cooking too",
        stray: "it looks more like cooking",
    }
    assert Catalog.load(thin) == before
    assert not any("entropy" in prompt for prompt in provider.prompts)


def test_write_keeps_the_authors_comments_and_stops_at_the_count(thin, provider, cli):
    odd = 'Physics #1: is "F = ma" a {law}?'
    provider.always = replying(physics=[odd, *PHYSICS], cooking=COOKING)
    options = ["-c", "thin", "-m", "openai:fake", "--count", "3", "--write"]
    assert "Wrote 6 examples" in cli("suggest", *options).stdout
    assert Catalog.load(thin)["physics"].examples == (odd, *PHYSICS[:2])
    assert "# Keep this note" in (thin / "physics.md").read_text()
    assert json.loads(cli("suggest", *options, "--json").stdout)["drafts"] == []
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    "reply",
    [
        'Sure:\n```json\n{"messages": ["What is mass?", "What is a photon?",]}\n```',
        '<think>["Draft?", "No", "Hm"]</think>["What is mass?", "What is a photon?"]',
        '["What is mass?", "What is a photon?", "What is the speed of',
        'Here you are:\n1. What is mass?\n2. "What is a photon?"',
    ],
)
def test_replies_as_models_write_them(thin, chat, provider, reply):
    provider.always = reply
    (draft,) = suggest_examples(thin, chat, experts=["Physics"])
    assert draft.examples == ["What is mass?", "What is a photon?"]


@pytest.mark.parametrize(("reply", "failure"), [(403, "HTTP 403"), ("I can't.", "holds no list")])
def test_one_failure_doesnt_waste_the_other_drafts(thin, provider, cli, reply, failure):
    provider.always = replying(physics=PHYSICS, cooking=reply)
    result = cli("suggest", "-c", "thin", "-m", "openai:fake", "--write")
    assert result.returncode == 1
    assert failure in result.stdout
    assert Catalog.load(thin)["physics"].examples == tuple(PHYSICS)


def test_what_cant_work_is_refused_before_any_call(thin, chat, provider):
    with pytest.raises(InputError, match="bundled catalog can't be changed"):
        suggest_examples("support", chat, count=50, write=True)
    with pytest.raises(InputError, match="no expert named 'maths'"):
        suggest_examples(thin, chat, experts=["maths"])
    assert provider.requests == []


def test_fallbacks_are_grouped_into_candidates(desk):
    others = ["Is Pluto a planet?", "hello", "Hello!", "HELLO", "I was charged twice", " "]
    grouping = suggest_experts(desk, [*VISAS, *others, *DOGS, DOGS[0].lower()])
    dogs, visas = grouping.candidates
    assert (dogs.keywords[0], dogs.asked, set(dogs.questions)) == ("puppy", 4, set(DOGS))
    assert (visas.keywords[0], set(visas.questions)) == ("visa", set(VISAS))
    assert grouping.routed == {"I was charged twice": "billing"}
    assert (grouping.ungrouped, grouping.files) == (["Is Pluto a planet?", "hello"], [])


def test_chinese_questions_are_grouped_by_subject(desk):
    visas = ["去日本需要办签证吗", "旅游签证怎么办理", "办签证需要什么材料"]
    weather = ["明天北京天气怎么样", "上海明天的天气如何", "明天天气会下雨吗"]
    candidates = suggest_experts(desk, [*visas, *weather, "谁写了红楼梦"]).candidates
    assert sorted(sorted(each.questions) for each in candidates) == sorted(
        map(sorted, [visas, weather])
    )


@pytest.mark.parametrize(("name", "header"), [("asked.txt", ""), ("asked.csv", "Question\r\n")])
def test_written_candidates_take_their_questions(desk, write, cli, name, header):
    write(name, "\ufeff" + header + "\r\n".join(DOGS))
    written = json.loads(cli("suggest", name, "-c", "desk", "--write", "--json").stdout)
    expert = written["candidates"][0]["name"]
    assert written["files"] == [f"desk/{expert}.md"]
    assert suggest_experts(desk, DOGS).routed == dict.fromkeys(DOGS, expert)
    assert [problem for problem in check_catalog(desk) if not problem.warning] == []


def test_fallbacks_come_from_stored_sessions(tmp_path, cli):
    sessions = Sessions(tmp_path / "chat.db")
    for text, name in [*((text, None) for text in DOGS), *((text, "lawyer") for text in VISAS)]:
        sessions.append("user", Turn(text, "An answer", Decision(name, 1, (), "embedding")))
    sessions.close()
    result = cli("suggest", "-c", "support", "--sessions", "chat.db")
    assert "asked 3 times" in result.stdout
    assert "puppy" in result.stdout
    assert "visa" not in result.stdout
    assert cli("suggest", "--sessions", "caht.db").returncode == 2


def test_fallbacks_that_the_classifier_only_guesses_at_are_grouped():
    asked = [f"What time does the {place} open?" for place in ("pharmacy", "chemist", "drugstore")]
    grouping = suggest_experts("support", asked)
    (candidate,) = grouping.candidates
    assert (set(candidate.questions), candidate.resembles) == (set(asked), "hours")
    assert grouping.routed == {}


def test_drafts_that_todays_classifier_gets_wrong_are_kept(chat, provider):
    cards = ["Where is my new card?", "My card hasn't come", "When will my card arrive?"]
    cards += ["Has my card been posted?", "Track my card", "How long does a card take to come?"]
    catalog = Catalog([Expert("delivery", examples=tuple(cards)), Expert("pin", "Secret numbers")])
    drafts = [
        "Where is my new card's PIN?",
        "My card's PIN hasn't come",
        "When will my PIN arrive?",
    ]
    today = Classifier.from_catalog(catalog).decide(drafts[1])
    assert (today.destination, today.sure) == ("delivery", True)
    provider.always = json.dumps(drafts)
    (draft,) = suggest_examples(catalog, chat, experts=["pin"])
    assert draft.examples == drafts
