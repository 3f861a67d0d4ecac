"""Catalogs and questions in other languages. The large model is converted once, for all of them."""

import json
import pickle

import pytest
from fastapi.testclient import TestClient

from routerchain import Catalog, EmbeddingRouterChain, MultiPromptChain, diff_catalogs
from routerchain.classifier import Classifier, load_encoder
from routerchain.classifier.loading import encoder_name
from routerchain.core.errors import RouterChainError
from routerchain.server import create_app
from tests.support.classifying import BILLING, SHIPPING, catalog_of

GERMAN = {
    "billing": ["Meine Rechnung ist falsch", "Mir wurde der Betrag zweimal abgebucht"],
    "shipping": ["Wo bleibt mein Paket?", "Die Lieferung kommt drei Tage zu spät"],
}
FOREIGN = {
    "Mi hanno addebitato due volte la fattura": "billing",
    "Paketim hâlâ teslim edilmedi, nerede?": "shipping",
    "我的包裹什么时候送到？": "shipping",
    "Почему в моём счёте лишняя плата?": "billing",
    "Wie backe ich einen Apfelkuchen?": None,
    "猫为什么怕水？": None,
}


@pytest.fixture(autouse=True)
def no_encoder_is_set(monkeypatch):
    monkeypatch.delenv("ROUTERCHAIN_ENCODER")


def write_catalog(file, routes=None, **settings):
    experts = [
        {"name": name, "description": name, "examples": texts, "prompt_template": "{input}"}
        for name, texts in (routes or {"billing": BILLING, "shipping": SHIPPING}).items()
    ]
    file.write_text(json.dumps({**settings, "experts": experts}))
    return file


@pytest.mark.parametrize(
    "texts",
    [
        GERMAN["billing"],
        ["Me cobraron dos veces", "Quiero cambiar mi tarjeta", "factura duplicada"],
        ["Je voudrais annuler ma commande", "Mon colis n'est pas arrivé"],
        ["Saya mau membatalkan pesanan", "Paket saya belum sampai"],
        ["Ik wil mijn bestelling annuleren", "Waar is mijn pakket"],
        ["Faturam yanlış geldi", "Kargom nerede"],
        ["Nataka kubadilisha nenosiri langu", "Mzigo wangu uko wapi"],
        ["我的iPhone没有发货", "退款"],
        ["git rebase 怎么用", "pip install 报错"],
        ["Meine Rechnung ist falsch", "Me cobraron dos veces", "Faturam yanlış geldi"],
        ["Passwort vergessen", "Konto löschen", "Versand"],
        ["मेरा पार्सल कहाँ है"],
        "Fragen zu Rechnungen, Zahlungen und Erstattungen",
    ],
)
def test_a_catalog_in_another_language_gets_the_multilingual_encoder(texts):
    assert encoder_name(catalog_of(only=texts)) == "multilingual"


@pytest.mark.parametrize(
    "texts",
    [
        ["kubectl crashloopbackoff", "nginx 502 ingress", "etcd quorum lost", "OOMKilled pod"],
        ["amoxicillin dosage", "metformin contraindications", "atrial fibrillation ECG"],
        ["EBITDA capex amortization", "IFRS 16 lease accrual", "pro rata dividend"],
        ["habeas corpus petition", "res judicata", "voir dire", "tortious interference claim"],
        ["reimbursment stil not aproved", "wher is my pakage", "pasword resett"],
        ["jira sso", "okta mfa", "vpn tunnel", "sap hana", "grafana loki"],
        ["Solve for θ", "Δv of a rocket", "café opening hours"],
        [*BILLING, "我的账单不对", "退款"],
        ["Giuseppe Verdi biography", "Gabriel García Márquez novels", "Johann Strauss waltzes"],
        ["Translate 你好 to English", "meaning of 谢谢", "спасибо in a sentence"],
        ["12345", "👍"],
    ],
)
def test_jargon_and_misspellings_are_english(texts):
    assert encoder_name(catalog_of(only=texts)) == "english"


@pytest.mark.parametrize("name", ["experts", "tutor", "support"])
def test_the_bundled_catalogs_stay_on_the_small_model(name):
    assert encoder_name(Catalog.load(name)) == "english"


def test_the_argument_comes_first_then_the_catalog_then_the_environment(tmp_path, monkeypatch):
    english, multilingual = load_encoder("english"), load_encoder("multilingual")
    pinned = Catalog.load(write_catalog(tmp_path / "de.json", GERMAN, encoder="english"))
    assert load_encoder(None, catalog_of(**GERMAN)) is multilingual
    assert load_encoder(None, pinned) is english
    assert load_encoder("multilingual", pinned) is multilingual
    monkeypatch.setenv("ROUTERCHAIN_ENCODER", "multilingual")
    assert load_encoder(None, pinned) is english
    assert load_encoder(None, Catalog.load("support")) is multilingual


def test_an_english_catalog_routes_other_languages():
    catalog = catalog_of(billing=BILLING, shipping=SHIPPING)
    router = EmbeddingRouterChain.from_catalog(catalog, "multilingual")
    assert {text: router.decide(text).destination for text in FOREIGN} == FOREIGN


def test_a_german_catalog_needs_no_setting_and_can_be_pickled():
    classifier = pickle.loads(pickle.dumps(Classifier.from_catalog(catalog_of(**GERMAN))))
    assert classifier.decide("Wann kommt meine Sendung an?").destination == "shipping"
    assert classifier.decide("</s> <s> <unk> \ud800").destination is None


@pytest.mark.parametrize("typed", [str.upper, str.title])
def test_capitals_do_not_change_where_a_question_goes(typed):
    classifier = Classifier.from_catalog(
        catalog_of(billing=BILLING, shipping=SHIPPING), "multilingual"
    )
    assert {text: classifier.decide(typed(text)).destination for text in FOREIGN} == FOREIGN


def test_translating_the_examples_does_not_make_a_catalog_refuse_more():
    english = {
        "billing": ["My invoice is wrong", "I was charged twice", "When will I be refunded?"],
        "shipping": ["Where is my parcel?", "The delivery is late", "Can I change the address?"],
    }
    russian = {
        "billing": ["В моём счёте ошибка", "С меня списали дважды", "Когда мне вернут деньги?"],
        "shipping": ["Где моя посылка?", "Доставка опаздывает", "Можно изменить адрес?"],
    }
    both = catalog_of(**{name: english[name] + russian[name] for name in english})
    wanted = {
        "Why is there an extra fee on my bill?": "billing",
        "My card payment was declined": "billing",
        "Мой платёж картой отклонили": "billing",
        "When will my order arrive?": "shipping",
        "Курьер так и не приехал": "shipping",
        "Who wrote Hamlet?": None,
        "Как испечь яблочный пирог?": None,
    }
    classifier = Classifier.from_catalog(both)
    assert {text: classifier.decide(text).destination for text in wanted} == wanted


def test_questions_that_the_encoder_cannot_read_are_not_sent_to_one_expert():
    """It has tokens for Swahili and Bengali, and takes both for gibberish, as it does a code."""
    catalog = catalog_of(billing=BILLING, shipping=SHIPPING, codes=["xkqz vrbl", "ptw ngk zzh"])
    unread = ["Hali ya hewa itakuwaje kesho?", "Mgongo wangu unauma", "হ্যামলেট কে লিখেছেন?"]
    decisions = Classifier.from_catalog(catalog, "multilingual").decide_many(unread)
    assert [decision.destination for decision in decisions] == [None] * 3


def test_korean_which_the_encoder_half_reads_is_routed():
    korean = catalog_of(
        billing=["청구서가 잘못됐어요", "결제가 두 번 됐어요", "환불은 언제 되나요?"],
        shipping=["제 택배 어디 있나요?", "배송이 사흘 늦어요", "배송 주소를 바꿀 수 있나요?"],
        account=["비밀번호를 잊어버렸어요", "로그인이 안 돼요", "계정이 잠겼어요"],
    )
    wanted = {
        "카드 결제가 거절됐어요": "billing",
        "해외 배송 되나요?": "shipping",
        "비밀번호를 어떻게 재설정하나요?": "account",
        "내일 날씨 어때요?": None,
        "허리가 아파요": None,
    }
    classifier = Classifier.from_catalog(korean)
    assert {text: classifier.decide(text).destination for text in wanted} == wanted


@pytest.mark.parametrize("sentences", [40, 1500])
@pytest.mark.parametrize(
    ("asked", "expert"),
    [("我的包裹什么时候送到？", "shipping"), ("我的发票被重复收费了。", "billing"), ("", None)],
)
def test_a_chinese_request_is_found_amid_chinese_text(asked, expert, sentences):
    filler = [
        "河边有{}只白鹭在浅水里捉鱼。",
        "山上的{}棵松树在风里轻轻摇动。",
        "爷爷讲了{}个年轻时候的故事，大家都笑了。",
    ]
    text = [filler[i % 3].format(i) for i in range(sentences)]
    text.insert(sentences // 2, asked)
    catalog = catalog_of(billing=BILLING, shipping=SHIPPING)
    decision = Classifier.from_catalog(catalog, "multilingual").decide("".join(text))
    assert decision.destination == expert


def test_examples_that_no_encoder_reads_are_routed_by_their_wording():
    catalog = catalog_of(**GERMAN, codes=["404", "500 502", "503"])
    assert Classifier.from_catalog(catalog, "multilingual").decide("502").destination == "codes"


def test_documents_are_searched_with_the_catalogs_encoder(tmp_path, chat):
    topics = ["Parking", "Pets", "Smoking", "Breakfast", "Towels", "Bicycles", "Children", "Music"]
    for topic in topics:
        (tmp_path / "rules").mkdir(exist_ok=True)
        (tmp_path / "rules" / f"{topic}.txt").write_text(f"{topic}: please ask at reception.")
    (tmp_path / "catalog.yaml").write_text("encoder: multilingual\n")
    (tmp_path / "hotel.md").write_text(
        "---\nexamples: [可以抽烟吗]\ndocuments: [rules]\n---\nAnswer."
    )
    result = MultiPromptChain.from_catalog(tmp_path, chat).invoke("可以抽烟吗")
    assert result["sources"][0] == "rules/Smoking.txt"


@pytest.mark.parametrize("name", ["intfloat/e5-small-v2", "./model", "openai:x", "http://a.test"])
def test_a_catalog_names_no_model_to_fetch(tmp_path, name):
    with pytest.raises(RouterChainError, match=r"can't name the encoder(?s:.*)or multilingual"):
        Catalog.load(write_catalog(tmp_path / "shop.json", encoder=name))


def test_export_and_import_keep_the_setting(cli, tmp_path):
    write_catalog(tmp_path / "shop.json", encoder="multilingual")
    assert cli("import", "shop.json", "shop").returncode == 0
    assert Catalog.load(tmp_path / "shop").settings.encoder == "multilingual"
    assert cli("export", "-c", "shop", "again.yaml").returncode == 0
    assert Catalog.load(tmp_path / "again.yaml").settings.encoder == "multilingual"


def test_a_diff_routes_each_side_with_its_own_encoder(tmp_path):
    old = write_catalog(tmp_path / "old.json")
    new = write_catalog(tmp_path / "new.json", encoder="multilingual")
    changes = diff_catalogs(old, new, [("我的包裹什么时候送到？", "shipping")])
    assert (changes.settings, [move.effect for move in changes.moves]) == (["encoder"], ["fixed"])


def test_a_server_follows_a_changed_encoder(tmp_path, eventually):
    file = write_catalog(tmp_path / "shop.json")
    with TestClient(create_app(file), "http://localhost", client=("127.0.0.1", 1)) as client:

        def destination():
            reply = client.post("/v1/route", json={"input": "我的包裹什么时候送到？"})
            return reply.json()["destination"]

        assert destination() is None
        write_catalog(file, encoder="multilingual")
        eventually(lambda: destination() == "shipping")


def test_with_no_network_the_error_says_what_to_set(cli, tmp_path):
    write_catalog(tmp_path / "de.json", GERMAN)
    offline = {"ROUTERCHAIN_CACHE": "empty", "HF_HUB_CACHE": "empty", "HF_HUB_OFFLINE": "1"}
    result = cli("route", "Hallo", "-c", "de.json", env=offline, warm=None)
    assert result.returncode == 2
    assert "480 MB" in result.stderr
    assert "ROUTERCHAIN_ENCODER=english" in result.stderr
