import pytest

from routerchain.core.terms import terms_of, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Is C++, C# or C fast?", "is c++ , c# or c fast ?"),
        ("order#123 can’t", "order # 123 can ' t"),
        ("Straße cafe\u0301", "strasse café"),
        ("我是ＶＩＰ会员", "我 是 vip 会 员"),
        ("サーバー 환불을 ขอ", "サ ー バ ー 환 불 을 ข อ"),
        ("पानी की कमी", "पानी की कमी"),
        ("\ufdfa", "\ufdfa"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


def test_terms_pair_the_characters_of_unspaced_scripts_and_drop_punctuation():
    assert terms_of("C++ 申请退款，好 ok!") == ["c++", "ok", "申请", "请退", "退款"]
