import json

import openai
import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI

from routerchain.limits import QUESTION_CHARACTERS, REQUEST_ITEMS
from tests.support.fake_openai import Reply

POEM = "Write a poem about spring"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def system(content):
    return {"role": "system", "content": content}


def text(words):
    return {"type": "text", "text": words}


def test_a_completion_has_the_answer_the_usage_and_the_decision(server, provider):
    provider.always = "Roses are red 🌹"
    completion = server.ask()

    openai.types.chat.ChatCompletion.model_validate(completion.to_dict())
    assert completion.choices[0].message.content == "Roses are red 🌹"
    assert completion.choices[0].finish_reason == "stop"
    assert completion.usage.to_dict() == {
        "prompt_tokens": 1,
        "completion_tokens": 1,
        "total_tokens": 2,
    }
    assert (completion.model, completion.decision["destination"]) == ("routerchain/poet", "poet")
    assert provider.requests[0]["messages"] == [system("You are a poet."), user(POEM)]


def test_a_stream_has_the_decision_first_and_the_usage_last(server, provider):
    provider.always = "Roses are\u2028red"
    *chunks, last = server.ask(stream=True, stream_options={"include_usage": True})

    for chunk in (*chunks, last):
        openai.types.chat.ChatCompletionChunk.model_validate(chunk.to_dict())
    assert [c.choices[0].delta.content for c in chunks] == ["Roses", " are", "\u2028red", None]
    assert [c.choices[0].finish_reason for c in chunks] == [None, None, None, "stop"]
    assert chunks[0].choices[0].delta.role == "assistant"
    assert chunks[0].decision["destination"] == "poet"
    assert (last.choices, last.usage.total_tokens) == ([], 2)
    assert len({chunk.id for chunk in (*chunks, last)}) == 1


def test_the_clients_stream_helper_and_its_message_sent_back(server, provider):
    provider.script.append("Roses")
    with server.openai.chat.completions.stream(model="any", messages=[user(POEM)]) as stream:
        message = stream.get_final_completion().choices[0].message
    server.ask(messages=[user(POEM), message, user("Compose a haiku on snow")])
    assert provider.requests[1]["messages"][2] == assistant("Roses")


def test_langchains_client(server, provider):
    provider.always = "Roses are red"
    model = ChatOpenAI(model="routerchain", base_url=f"{server.url}/v1", stream_usage=True)

    reply = model.invoke(POEM)
    assert reply.content == "Roses are red"
    assert reply.response_metadata["model_name"] == "routerchain/poet"
    first, *rest = model.stream(POEM)
    whole = sum(rest, first)
    assert (whole.content, whole.usage_metadata["total_tokens"]) == ("Roses are red", 2)


def test_models(server):
    assert [model.id for model in server.openai.models.list()] == ["routerchain"]
    assert server.openai.models.retrieve("routerchain").object == "model"
    with pytest.raises(openai.NotFoundError):
        server.openai.models.retrieve("other")


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_finish_reasons(server, provider, reason):
    provider.always = Reply("Roses", finish=reason)
    assert server.ask().choices[0].finish_reason == reason
    assert list(server.ask(stream=True))[-1].choices[0].finish_reason == reason


def test_an_empty_answer_is_a_whole_stream(server, provider):
    provider.always = Reply("", finish="length")
    chunks = [chunk.choices[0] for chunk in server.ask(stream=True)]
    assert [(c.delta.content, c.finish_reason) for c in chunks] == [("", None), (None, "length")]


def test_the_routers_call_is_counted_and_never_shown(start, provider):
    server = start(router="llm")
    question = "@poet Something nice."
    completion = server.ask(question, max_tokens=7)
    assert completion.usage.total_tokens == 4
    assert [request.get("max_tokens") == 7 for request in provider.requests] == [0, 1]
    streamed = "".join(c.choices[0].delta.content or "" for c in server.ask(question, stream=True))
    assert streamed == completion.choices[0].message.content


def test_history_and_instructions_come_from_the_messages(server, provider):
    conversation = [user("Hi {name}"), assistant("Hello"), user("Hm"), user(POEM)]
    developer = {"role": "developer", "content": [text("Rhyme.")]}
    server.ask(messages=[system("Be brief."), *conversation, developer])
    server.ask()

    instructions = system("You are a poet.\n\nBe brief.\n\nRhyme.")
    assert provider.requests[0]["messages"] == [instructions, *conversation]
    assert len(provider.requests[1]["messages"]) == 2


def test_content_parts_stay_with_their_messages(server, provider):
    earlier = [user([IMAGE]), assistant([text("A cat.")])]
    server.ask(messages=[*earlier, user([text("A limerick"), text("about a cat, please")])])
    assert provider.requests[0]["messages"][1:] == [
        user([text("(attachment)"), IMAGE]),
        assistant("A cat."),
        user("A limerick\nabout a cat, please"),
    ]


def test_a_history_template_gets_the_attachments_too(start, folder, provider):
    (folder / "poet.md").write_text((folder / "poet.md").read_text() + "{history}\n{input}")
    start().ask(messages=[user([text("Look"), IMAGE]), assistant("A cat."), user(POEM)])
    [message] = provider.requests[0]["messages"]
    assert message["content"][1:] == [IMAGE]


def test_sampling_parameters_reach_the_model(server, provider):
    sampling = {"temperature": 0, "top_p": 0.5, "seed": 0, "presence_penalty": 1}
    server.ask(**sampling, stop="END", max_completion_tokens=5)
    expected = {**sampling, "stop": ["END"], "max_tokens": 5}
    assert expected.items() <= provider.requests[0].items()


def test_parameters_that_ask_for_nothing_are_accepted(server):
    harmless = {"n": 1, "tools": [], "logprobs": False, "top_logprobs": None, "user": "ana"}
    assert server.ask(**harmless, response_format={"type": "text"}).choices


def test_a_clients_bookkeeping_changes_nothing(server, provider):
    plain = [user("Hi"), assistant("Hello"), user(POEM)]
    marked = [
        {**plain[0], "id": "m1", "timestamp": 7},
        {**plain[1], "reasoning_content": "A greeting", "annotations": [{"type": "url_citation"}]},
        user([{**text(POEM), "cache_control": {"type": "ephemeral"}}]),
        assistant(""),
    ]
    fields = {"metadata": {"chat": "1"}, "store": True, "service_tier": "flex", "chat_id": "c"}
    server.ask(messages=plain)
    server.ask(
        messages=marked, prompt_cache_key="a", stop=[], presence_penalty=0, extra_body=fields
    )
    assert provider.requests[1] == provider.requests[0]


def test_verbosity_reaches_any_model_in_words(server, provider):
    server.ask(verbosity="low")
    assert provider.requests[0]["messages"][0] == system(
        "You are a poet.\n\nKeep your answer short."
    )


DEEP = json.loads('{"items":' * 60 + "{}" + "}" * 60)
REFUSED = [
    ({"n": 2}, "n"),
    ({"tools": [{"type": "custom", "custom": {"name": "f"}}]}, "tools.0.type"),
    ({"tools": [{"function": {"name": "f", "parameters": DEEP}}]}, "tools.0.function.parameters"),
    ({"tool_choice": "any"}, "tool_choice"),
    ({"functions": [{"name": "f"}]}, "functions"),
    ({"response_format": {"type": "json_schema"}}, "response_format"),
    ({"web_search_options": {}}, "web_search_options"),
    ({"top_k": 40}, "top_k"),
    ({"logit_bias": {"17": 5}}, "logit_bias"),
    ({"maxTokens": 5}, "maxTokens"),
    ({"sessionId": "a"}, "sessionId"),
    ({"logprobs": True}, "logprobs"),
    ({"temprature": 1}, "temprature"),
    ({"temperature": 3}, "temperature"),
    ({"variables": {"history": "x"}}, "variables"),
    ({"session_id": ""}, "session_id"),
    ({"session_id": "a", "messages": [user([IMAGE])]}, "session_id"),
    ({"messages": []}, "messages"),
    ({"messages": [user([text("a")] * (REQUEST_ITEMS // 2))] * 3}, "messages"),
    ({f"field{number}": 1 for number in range(300)}, None),
    ({"messages": [user(" ")]}, "messages"),
    ({"messages": [user(POEM), assistant("Roses")]}, "messages"),
    ({"messages": [{"role": "tool", "content": "x"}]}, "messages.0"),
    ({"messages": [user(7)]}, "messages.0.content"),
    ({"messages": [user([{"type": "text"}])]}, "messages.0.content.0"),
    ({"messages": [assistant([IMAGE]), user(POEM)]}, "messages.0"),
    (
        {"messages": [user([{"type": "image_url", "image_url": {"url": "photo.png"}}])]},
        "messages.0.content.0.image_url.url",
    ),
]


def test_what_cannot_be_honoured_is_refused_by_name(server, provider):
    for fields, param in REFUSED:
        with pytest.raises(openai.BadRequestError) as refusal:
            server.ask(extra_body=fields)
        assert (refusal.value.param, refusal.value.type) == (param, "invalid_request_error")
    assert provider.requests == []


def test_a_parameter_that_the_model_lacks_costs_no_answer(start):
    server = start(llm=FakeListChatModel(responses=["Roses"]))
    assert server.ask(seed=1).choices[0].message.content == "Roses"


def test_open_variables_come_from_the_request(start, folder, provider):
    (folder / "poet.md").write_text((folder / "poet.md").read_text() + "Write for {reader}.")
    server = start()
    server.ask(extra_body={"variables": {"reader": "Ana"}})
    assert "Write for Ana." in provider.prompts[0]
    with pytest.raises(openai.BadRequestError, match="reader"):
        server.ask()


def test_an_expert_with_documents_names_its_sources(start, folder):
    (folder / "forms.txt").write_text("A poem about spring is called a reverdie.")
    poet = (
        (folder / "poet.md").read_text().replace("examples:", "documents: [forms.txt]\nexamples:")
    )
    (folder / "poet.md").write_text(poet)
    server = start()
    assert server.ask().sources == list(server.ask(stream=True))[-1].sources == ["forms.txt"]


def test_with_no_model_fixed_responses_work_and_the_rest_say_what_is_missing(start):
    server = start(llm=None)
    completion = server.ask("When are you open?")
    assert completion.choices[0].message.content == "We are open from 9 to 5."
    assert completion.usage.total_tokens == 0
    first = next(iter(list(server.ask("When are you open?", stream=True))))
    assert first.choices[0].delta.content == "We are open from 9 to 5."
    with pytest.raises(openai.InternalServerError, match="No model is configured"):
        server.ask(stream=True)


def test_a_question_past_the_limit(server):
    with pytest.raises(openai.APIStatusError) as refusal:
        server.ask("x" * (QUESTION_CHARACTERS + 1))
    assert refusal.value.status_code == 413


def test_half_a_surrogate_pair_is_refused(server):
    body = b'{"messages": [{"role": "user", "content": "Write a poem \\ud83c"}]}'
    headers = {"Content-Type": "application/json"}
    response = server.http.post("/v1/chat/completions", content=body, headers=headers)
    assert response.json()["error"]["param"] == "messages.0.content.0.text"
    response = server.http.post("/v1/route", content=b'{"input": "\\ud83c"}', headers=headers)
    assert response.json()["error"]["param"] == "input"
