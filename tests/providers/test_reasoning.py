import pytest

from routerchain.core.reasoning import Splitter, split_reasoning

TAGGED = [
    ("<think>a < b</think>Yes.", "a < b", "Yes."),
    ("\n<think>\nhm\n</think>\n\nYes.\n", "hm", "Yes.\n"),
    ("<think></think>\n<think>hm</think>Yes.", "hm", "Yes."),
    ("<THINKING>hm</think> more</THINKING>Yes.", "hm</think> more", "Yes."),
    ("[THINK]hm[/THINK]Yes.", "hm", "Yes."),
    ("◁think▷hm◁/think▷Yes.", "hm", "Yes."),
    ("<seed:think>hm</seed:think>Yes.", "hm", "Yes."),
    ("<|channel>thought\nhm<channel|>Yes.", "hm", "Yes."),
    (
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Yes.",
        "hm",
        "Yes.",
    ),
    ("<think>hm, and then <", "hm, and then <", ""),
    ("<think>hm</think>Close it with </think>.", "hm", "Close it with </think>."),
]
PLAIN = [
    "",
    "  Yes.",
    "<b>",
    "[1] is the source.",
    "Models write <think>this</think> first.",
    "It ends with </think> and the answer follows.",
    "Split at `</think>`.",
    'text.split("</think>")',
    "```\n</think>\n```",
    "<analysis>Sales rose.</analysis>",
]


@pytest.mark.parametrize(("text", "reasoning", "answer"), TAGGED + [(t, "", t) for t in PLAIN])
def test_a_reply_is_split_alike_whole_and_in_pieces(text, reasoning, answer):
    assert split_reasoning(text) == (reasoning, answer)
    for size in (1, 2, 7):
        splitter = Splitter()
        parts = [splitter.feed(text[at : at + size]) for at in range(0, len(text), size)]
        thought, said = map("".join, zip(*parts, splitter.feed("", last=True), strict=True))
        assert (thought.strip(), said) == (reasoning, answer)


@pytest.mark.parametrize("text", ["hm.\n</think>\n\nYes.", "hm.</think>Yes.", "hm. </think> Yes."])
def test_the_opening_tag_may_have_been_in_the_prompt(text):
    assert split_reasoning(text) == ("hm.", "Yes.")
