"""Replies by kind. The cases are model-written and model-labelled."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerchain.limits import NESTING_DEPTH, REPLY_CHARACTERS, REPLY_VALUES
from routerchain.routing.replies import UnreadableReply, read_reply

NAMES = ["poet", "lawyer", "java", "javascript", "english teacher", "诗人"]
QUESTION = "ode to rain pls"
REWRITE = "Write an ode to rain, and make it short."
POET = json.dumps({"destination": "poet", "next_inputs": REWRITE})
LAWYER = json.dumps({"destination": "lawyer", "next_inputs": "Can I sue?"})
FORMAT = '{"destination": "<name>", "next_inputs": "<the input>"}'
OLD_FORMAT = '{\n"destination": string \\ a name or "DEFAULT"\n"next_inputs": string \\ input\n}'

# Each is a way to write {"destination": "poet", "next_inputs": TEXT}.
SYNTAX = {
    "valid": '{"destination": "poet", "next_inputs": "TEXT"}',
    "compact": '{"destination":"poet","next_inputs":"TEXT"}',
    "other order": '{"next_inputs": "TEXT", "destination": "poet"}',
    "windows": '\ufeff{\r\n  "destination": "poet",\r\n  "next_inputs": "TEXT"\r\n}',
    "missing comma": '{\n"destination": "poet"\n"next_inputs": "TEXT"\n}',
    "trailing comma": '{"destination": "poet", "next_inputs": "TEXT",}',
    "doubled braces": '{{\n"destination": "poet",\n"next_inputs": "TEXT"\n}}',
    "no opening brace": '\n"destination": "poet",\n"next_inputs": "TEXT"\n}',
    "single quotes": "{'destination': 'poet', 'next_inputs': 'TEXT'}",
    "curly quotes": "{“destination”: “poet”, “next_inputs”: “TEXT”}",
    "full width": "｛“destination”：“poet”，“next_inputs”：“TEXT”｝",
    "unquoted keys": '{destination: "poet", next_inputs: "TEXT"}',
    "unquoted name": '{"destination": poet, "next_inputs": "TEXT"}',
    "key spelling": '{"Destination": " poet ", "next\\_input": "TEXT"}',
    "backslash comment": '{"destination": "poet" \\ or "DEFAULT"\n"next_inputs": "TEXT"\n}',
    "bare backslashes": '{"destination": "poet", \\\n"next_inputs": "TEXT" \\as typed\n}',
    "line comments": '{ // route\n"destination": "poet", # it\'s {verse}\n"next_inputs": "TEXT"}',
    "block comment": '{"destination": "poet", /* verse */ "next_inputs": "TEXT"}',
    "in a list": '[{"destination": "poet", "next_inputs": "TEXT"}]',
    "tool call": '{"name": "route", "arguments": {"destination": "poet", "next_inputs": "TEXT"}}',
    "lone strings": '{"destination": ["poet"], "next_inputs": {"input": "TEXT"}}',
    "doubled inside": '{{"destination": "poet", "next_inputs": {{"input": "TEXT"}}}}',
}
# Each puts an answer, OBJECT, among other text.
SETTINGS = {
    "alone": "OBJECT",
    "fenced": "```JSON\nOBJECT\n```",
    "fence not closed": "```json\nOBJECT",
    "prose": 'The set {1, 2} isn\'t "relevant". Choice: OBJECT\nI chose poet, not lawyer.',
    "chinese prose": "好的，结果如下：\nOBJECT\n希望有帮助。",
    "other code first": '```python\nx = {"a": [1, 2]}\n```\nOBJECT',
    "repeated": "OBJECT\n\nOBJECT",
    "format copied": f"The format is {FORMAT}, so:\nOBJECT",
    "old format copied": f"```json\n{OLD_FORMAT}\n```\nOBJECT",
    "invented input": f"OBJECT\n\n<< INPUT >>\nCan I sue?\n\n<< OUTPUT >>\n{LAWYER}",
    "invented turn": f"OBJECT\nHuman: Can I sue?\nAI: {LAWYER}",
    "think": f"<think>\n{LAWYER}\nNo.\n</think>\nOBJECT",
    "think with a broken draft": '<think>{"destination": "law... no.</think>OBJECT',
    "reasoning afterwards": f"OBJECT\n<reasoning>Not {LAWYER}</reasoning>",
    "nested reasoning": f"<think><analysis>Hm.</analysis>{LAWYER} No.</think>OBJECT",
    "bracketed think": f"[THINK]{LAWYER}[/THINK]OBJECT",
    "prefixed think": f"<seed:think>{LAWYER}</seed:think>OBJECT",
    "triangle think": f"◁think▷{LAWYER}◁/think▷OBJECT",
    "channels": f"<|channel|>analysis<|message|>{LAWYER}<|end|><|channel|>final<|message|>OBJECT",
    "thought channel": f"<|channel>thought\n{LAWYER}<channel|>OBJECT",
}
# Text that models copy into a string without escaping it.
AWKWARD = [
    'What does "net 30" mean?',
    'It says "fragile", "this way up" and nothing else',
    'Is a 27" screen big enough?',
    'Translate "good night"',
    "Where's the dogs' bowl?",
    "什么是“春风”，为什么？",
    'Why does {"a": "b", "c": "d"} fail?',
    'Why is print("}") wrong here?',
    'Is "#fff" white, and is "// x" a comment?',
    'He said "stop", then: "go" and left',
    "Two things:\n- a fence ```\n- https://example.com/a#b",
    "Strip <think> and </think> from << INPUT >>",
    r"Simplify \frac{1}{2} \times \sqrt{2}",
    r"Open C:\new\table and \\server\share",
]


def read(reply, question=QUESTION, **options):
    result = read_reply(reply, question=question, names=NAMES, **options)
    return result["destination"], result["next_inputs"]


def outcome(reply, question=QUESTION, **options):
    try:
        return read(reply, question, **options)
    except UnreadableReply:
        return None


def by_name(argument, cases):
    return pytest.mark.parametrize(argument, cases.values(), ids=cases)


@by_name("syntax", SYNTAX)
def test_every_syntax_is_read_in_every_setting(syntax):
    for setting in SETTINGS.values():
        reply = setting.replace("OBJECT", syntax.replace("TEXT", REWRITE))
        assert read(reply) == ("poet", REWRITE), reply
        assert read_reply(reply)["next_inputs"] == REWRITE, reply


@by_name("syntax", SYNTAX)
def test_an_unescaped_copy_of_the_question_is_the_question(syntax):
    for question in AWKWARD:
        assert read(syntax.replace("TEXT", question), question) == ("poet", question)


@by_name("syntax", SYNTAX)
def test_an_unescaped_rewrite_is_sent_whole_or_not_at_all(syntax):
    for question in AWKWARD:
        rewrite = f"Please: {question}"
        result = read(syntax.replace("TEXT", rewrite), question)
        assert result in [("poet", rewrite), ("poet", None)]


@by_name("syntax", SYNTAX)
def test_a_reply_cut_anywhere_never_changes_the_route_or_shortens_the_question(syntax):
    for question in [QUESTION, *AWKWARD]:
        rewrite = f"Please: {question}"
        reply = syntax.replace("TEXT", rewrite)
        for end in range(len(reply)):
            result = outcome(reply[:end], question)
            assert result in [None, ("poet", None), ("poet", rewrite)], reply[:end]


@by_name("setting", SETTINGS)
def test_a_draft_is_never_taken_from_a_reply_cut_anywhere(setting):
    reply = setting.replace("OBJECT", POET)
    for end in range(len(reply)):
        result = outcome(reply[:end], cut_off=True)
        assert result in [None, ("poet", None), ("poet", REWRITE)], reply[:end]


def test_the_route_is_kept_once_its_name_is_complete():
    for end in range(len('{"destination": "poet"'), len(POET) - 1):
        assert read("My choice is " + POET[:end], cut_off=True) == ("poet", None)
    assert read(POET[:-1], cut_off=True) == ("poet", REWRITE)
    assert read(POET + '\n{"destination": "po', cut_off=True) == ("poet", REWRITE)


@pytest.mark.parametrize(
    ("written", "question", "meant"),
    [
        ('What does "net 30" mean?', "net 30", 'What does "net 30" mean?'),
        ('Say "a", "b" and "c"', "abc", 'Say "a", "b" and "c"'),
        ("One\n\ttwo", "1 2", "One\n\ttwo"),
        (r"One\n\"two\" \u00e9\ud83d\ude42 \\frac", "1 2", 'One\n"two" é🙂 \\frac'),
        (r"It\'s", "its", "It's"),
        (r"What is \frac{1}{2}?", r"\frac{1}{2}", r"What is \frac{1}{2}?"),
        (r"What is \sqrt{2}?", None, r"What is \sqrt{2}?"),
        (r"Open C:\new.", r"C:\new", r"Open C:\new."),
        (r"Open:\nC:\new", r"C:\new", None),
        (r"What is 2 \times 3?", "2 x 3", None),
        (r"What is my\_var?", "my_var", None),
        (r"Half an emoji \ud83d", "emoji", None),
        ("Why {'destination': 'lawyer'}?", "why", "Why {'destination': 'lawyer'}?"),
    ],
)
def test_quotes_and_backslashes_in_a_rewrite(written, question, meant):
    assert read(SYNTAX["valid"].replace("TEXT", written), question) == ("poet", meant)


@pytest.mark.parametrize(
    "value",
    [
        *("null", '""', '" "', '"{input}"', '"{{input}}"', "{input}", '"<the input>"', '"..."'),
        *('"string"', '"N/A"', '"same as the input"', '"a modified version of the original input"'),
        *("{}", "[]", "7", "true", '["a", "b"]', "unquoted, so its end is unknown"),
        *('"one" + "two"', '"one", "two"', '"""one"""', '"ode to..."', '"poet"', '"DEFAULT"'),
        *('{"city": "Oslo.", "day": ', '"one", "next_inputs": "two"'),
    ],
)
def test_a_useless_rewrite_is_dropped(value):
    assert read(f'{{"destination": "poet", "next_inputs": {value}}}') == ("poet", None)


def test_other_keys_and_several_inputs_are_kept():
    reply = "{'destination': None, 'next_inputs': {'q': 'x', 'n': 2}, 'sure': True, 'p': [0.5,]}"
    assert read_reply(reply) == {
        "destination": None,
        "next_inputs": {"q": "x", "n": 2},
        "sure": True,
        "p": [0.5],
    }


def test_a_name_comes_back_as_written_even_if_unknown():
    assert read('{"destination": "Biology"}') == ("Biology", None)
    assert read('{"destination": 2024}') == ("2024", None)


def test_repeats_that_differ_in_wording_keep_only_the_route():
    assert read(POET + '{"destination": "Poet", "next_inputs": "A haiku?"}') == ("poet", None)


def test_a_reply_that_starts_with_a_copy_of_the_prompt():
    prompt = f"{OLD_FORMAT}\npoet: verse\nlawyer: law\n<< INPUT >>\n{QUESTION}\n<< OUTPUT >>\n"
    assert read(prompt + POET) == ("poet", REWRITE)
    assert outcome(prompt) is None


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        *[
            (reply, "poet")
            for reply in (
                *("poet", ' "Poet".\n', "**poet**", "`poet`", "```\npoet\n```", "```poet\n```"),
                *("### Poet", "- poet", "poet<|im_end|>", "<answer>poet</answer>", "[poet]"),
                *("Expert: poet", "**Expert:** Poet", "The best expert for this is **poet**."),
                *("poet: writes verse", "poet - it asks for an ode", "poet (verse)"),
                "Poet. It asks for an ode.",
                *("<think>lawyer\n</think>\n\npoet", "lawyer\nNo.</think>poet"),
                *("poet\n\nA lawyer is no use here.", "It asks for verse.\n\nExpert: poet"),
                *("poet\n\nQuestion: Can I sue?\nExpert: lawyer", '{"destination": "poet"}'),
                "destination: poet\nnext_inputs: an ode",
            )
        ],
        ("English_Teacher", "english teacher"),
        ("专家：诗人。", "诗人"),
        ("java", "java"),
        ("Default.", "DEFAULT"),
    ],
)
def test_a_name_alone(reply, name):
    assert read(reply) == (name, None)


def test_a_bare_default_is_not_the_destination_named_default():
    assert read_reply("DEFAULT")["destination"] == "DEFAULT"
    assert read_reply("DEFAULT", names=["default"])["destination"] == "DEFAULT"
    assert read_reply("default", names=["default"])["destination"] == "default"


def test_a_length_stop_makes_a_last_word_or_a_draft_doubtful():
    for reply in ["java", "Expert: java", "java ", f"I could say {LAWYER} but then again"]:
        assert outcome(reply, cut_off=True) is None
    for reply in ["java\nThe user wa", "java: the user wa"]:
        assert read(reply, cut_off=True) == ("java", None)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        *[
            (reply, "names no destination")
            for reply in (
                *("", " \n", "{}", "nope", "Sorry, I can't help.", "A poet would know.", "poetry"),
                *("poet or lawyer", "Not: poet", "<think>poet</think>", FORMAT, OLD_FORMAT),
                *('{"destination": ""}', '{"next_inputs": "poet"}', '{"destination": '),
                '{"next_inputs": {"destination": "poet"}}',
                '{"properties": {"destination": {"type": "string"}}}',
            )
        ],
        (f"Either {POET} or {LAWYER}", "more than one"),
        (f"[{POET}, {LAWYER}]", "more than one"),
        (f"{LAWYER}\nQuestion: {QUESTION}\n{POET}", "more than one"),
        (f"{LAWYER[:-5]}\nLet me start again.\n{POET}", "more than one"),
        ('{"destination": "poet", "Destination": "lawyer"}', "more than one"),
        (f"For example: {LAWYER}\nInput: An ode, please\n{POET}", "more than one"),
        ('{"result": {"destination": "poet"} {"destination": "lawyer"}}', "more than one"),
        ("poet\nlawyer", "more than one"),
        ("- poet: verse\n- lawyer: law", "more than one"),
        ('{"destination": ["poet", "lawyer"]}', "not one name"),
        ('{"destination": ["poet", ', "not one name"),
        ('{"destination": true}', "not one name"),
        ('{"next_inputs": "x", "destination": "java', "cut off"),
        ("{destination: java", "cut off"),
        ("{destination: poet, lawyer}", "badly quoted"),
        (POET + ' or {"destination": "law', "cut off"),
        (f"<think>{POET} but", "never ends"),
        (f"<< INPUT >>\nCan I sue?\n<< OUTPUT >>\n{LAWYER}", "names no destination"),
        (f'{{"next_inputs": "an ode"}}\nHuman: Can I sue?\nAI: {LAWYER}', "names no destination"),
    ],
)
def test_no_decision_is_made_up(reply, cause):
    with pytest.raises(UnreadableReply, match=cause):
        read(reply)


@pytest.mark.parametrize("pasted", [LAWYER, '{"destination":"lawyer"}', "{destination: null}"])
def test_the_users_own_json_is_never_the_decision(pasted):
    question = f"Is this valid? {pasted}"
    assert outcome(f"I can't route this. You sent:\n```json\n{pasted}\n```", question) is None
    assert read(f"You sent {pasted}, so:\n{POET}", question) == ("poet", REWRITE)
    for syntax in (SYNTAX["valid"], SYNTAX["other order"]):
        assert read(syntax.replace("TEXT", question), question) == ("poet", question)
        assert read(syntax.replace("TEXT", f"So: {pasted} ok?"), question)[0] == "poet"
    own = json.dumps({"destination": "lawyer", "next_inputs": question})
    assert read(own, question) == ("lawyer", question)


def test_reasoning_may_talk_about_the_tags_in_the_question():
    question = "What does </think> do?"
    thinking = f"<think>\nThey ask about </think> tags. Perhaps {LAWYER}"
    assert outcome(thinking, question) is None
    assert read(f"{thinking}\n</think>\n{POET} It's about </think>.", question) == ("poet", REWRITE)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("x" * (REPLY_CHARACTERS + 1), "longer than"),
        ('{"a": ' * (NESTING_DEPTH + 1), "nested"),
        ('{"a": ' + "[" * 100_000, "nested"),
        ('{"a": [' + "1, " * REPLY_VALUES, "keys and values"),
        ('{"a": 1,' + "\n" * 700_000 + '"destin', "names no destination"),
        ("\x1b[2J" * 100_000, "names no destination"),
    ],
    ids=["long", "objects", "lists", "values", "blank lines", "control characters"],
)
def test_a_huge_reply_gets_a_short_printable_message(reply, cause):
    with pytest.raises(UnreadableReply, match=cause) as error:
        read(reply)
    assert len(str(error.value)) < 400
    assert str(error.value).isprintable()


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
scraps = st.sampled_from(
    [*"\"'“”{}[]:,\\\n #/an1", "//", "```", "</think>", "<think>", '"destination":', "null", LAWYER]
)
texts = st.text() | st.lists(scraps).map("".join)
words = st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=20)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | words,
    lambda inner: st.lists(inner) | st.dictionaries(words, inner),
    max_leaves=8,
)


@seeded
@given(values, st.sampled_from([None, 2]), st.booleans())
def test_valid_json_is_read_as_json_reads_it(extra, indent, escaped):
    decision = {"extra": extra, "destination": "poet", "next_inputs": REWRITE}
    assert read_reply(json.dumps(decision, indent=indent, ensure_ascii=escaped)) == decision


@seeded
@given(texts, st.integers(0, 40))
def test_a_valid_copy_of_any_question_is_never_changed_wherever_it_is_cut(question, lost):
    reply = json.dumps({"destination": "poet", "next_inputs": question})
    result = outcome(reply[: max(0, len(reply) - lost)], question)
    assert result in [("poet", question), ("poet", None)] or (lost and result is None)


@seeded
@given(texts, st.none() | texts, st.booleans())
def test_any_reply_gives_plain_data_or_is_unreadable(reply, question, cut_off):
    result = outcome('{"destination": "poet", ' + reply, question, cut_off=cut_off)
    assert result is None or json.loads(json.dumps(result))[0].startswith("poet")
