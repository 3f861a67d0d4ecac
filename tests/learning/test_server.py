import pytest
from fastapi.testclient import TestClient

from routerchain.server import create_app
from tests.support.traffic import questions

ANN, BOB = ({"Authorization": f"Bearer {key}"} for key in ("ann-key", "bob-key"))
FEEDBACK = {"input": "guitar piano chords", "destination": "south"}


def serving(*args, **options):
    return TestClient(create_app(*args, **options), base_url="http://localhost:80")


def route(client, text, headers=None):
    return client.post("/v1/route", json={"input": text}, headers=headers).json()


def test_each_key_teaches_and_corrects_only_itself(desk, llm, eventually):
    with serving(desk, llm, api_keys=["ann-key", "bob-key"]) as client:
        assert client.post("/v1/feedback", json=FEEDBACK).status_code == 401
        assert client.post("/v1/feedback", json=FEEDBACK, headers=ANN).json()["scope"] == "key"
        assert route(client, FEEDBACK["input"], ANN)["destination"] == "south"
        assert route(client, FEEDBACK["input"], BOB)["destination"] == "east"
        for text in questions(60):
            body = {"model": "auto", "messages": [{"role": "user", "content": text}]}
            assert client.post("/v1/chat/completions", json=body, headers=ANN).status_code == 200
        fresh = iter(questions(2000, seed=3))
        eventually(lambda: route(client, next(fresh), ANN)["reason"] == "learned")
        decisions = route(client, questions(10, seed=4), BOB)["data"]
        assert not [each for each in decisions if "learned" in each["reason"]]


def test_a_sole_key_can_be_replaced_at_no_loss_beside_a_staff_key(desk, llm, tmp_path):
    options = {"staff_keys": ["staff-key"], "learn": tmp_path / "lessons.db"}
    with serving(desk, llm, api_keys=["ann-key"], **options) as client:
        assert client.post("/v1/feedback", json=FEEDBACK, headers=ANN).json()["scope"] == "everyone"
    with serving(desk, llm, api_keys=["bob-key"], **options) as client:
        assert route(client, FEEDBACK["input"], BOB)["destination"] == "south"


def test_a_staff_key_corrects_for_everyone(desk, llm):
    with serving(desk, llm, api_keys=["ann-key", "cy-key"], staff_keys=["bob-key"]) as client:
        assert client.post("/v1/feedback", json=FEEDBACK, headers=BOB).json()["scope"] == "everyone"
        assert route(client, FEEDBACK["input"], ANN)["destination"] == "south"


def test_a_sessions_correction_stays_there_and_goes_with_it(desk, llm):
    def chat(session):
        messages = [{"role": "user", "content": FEEDBACK["input"]}]
        body = {"model": "auto", "messages": messages, "session_id": session}
        client.post("/v1/chat/completions", json=body)
        return client.get(f"/v1/sessions/{session}").json()["turns"][-1]["decision"]["destination"]

    with serving(desk, llm, api_keys=["ann-key"]) as client:
        client.headers.update(ANN)
        reply = client.post("/v1/feedback", json=FEEDBACK | {"session_id": "s1"})
        assert (reply.json()["scope"], chat("s1"), chat("s2")) == ("session", "south", "east")
        client.delete("/v1/sessions/s1")
        assert chat("s1") == "east"


def test_lessons_and_metrics_outlast_a_reload(desk, llm, eventually):
    with serving(desk, llm, api_keys=["ann-key"]) as client:
        client.headers.update(ANN)
        route(client, questions(100))
        assert client.post("/v1/feedback", json=FEEDBACK).json()["scope"] == "everyone"
        (desk / "north.md").write_text("---\ndescription: The north desk\n---\nA new prompt.\n")
        eventually(lambda: 'reloads_total{result="loaded"} 1' in client.get("/metrics").text)
        assert route(client, FEEDBACK["input"])["reason"] == "corrected"
        assert route(client, "explain tomato basil compost")["reason"] == "learned"
        lines = client.get("/metrics").text.splitlines()
        metrics = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        assert metrics['routerchain_decided_total{by="corrected"}'] == "1.0"
        saved, share = (
            float(metrics[f"routerchain_{n}"]) for n in ("llm_calls_saved", "local_share")
        )
        assert saved >= 2 and share == pytest.approx(saved / 102)


@pytest.mark.parametrize(
    "options, body, status",
    [
        ({}, {"input": "Hi", "destination": "west"}, 400),
        ({}, {"input": "Hi"}, 400),
        ({}, {"input": "word " * 3000, "destination": None}, 413),
        ({}, {"input": "Hi", "destination": "default"}, 200),
        ({"learn": False}, FEEDBACK, 409),
        ({"router": "embedding"}, FEEDBACK, 409),
    ],
)
def test_feedback_is_checked(desk, llm, options, body, status):
    with serving(desk, llm, api_keys=["ann-key"], **options) as client:
        assert client.post("/v1/feedback", json=body, headers=ANN).status_code == status
