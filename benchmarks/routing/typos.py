"""Slips of the kinds that people make at a keyboard."""

import re

ROWS = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
BESIDE = {
    key: row[max(i - 1, 0) : i] + row[i + 1 : i + 2] for row in ROWS for i, key in enumerate(row)
}


def slip(word, chance):
    """A letter is lost, doubled or swapped, or the key beside it is hit instead or as well."""
    i = chance.randrange(len(word) - 1)
    one, two, other = word[i], word[i + 1], chance.choice(BESIDE[word[i].lower()])
    typed = chance.choice([two, one + one + two, two + one, other + two, one + other + two])
    return word[:i] + typed + word[i + 2 :]


def misspelt(text, share, chance):
    """The text with a slip in this share of its words of four letters or more: at least one."""
    words = list(re.finditer("[A-Za-z]{4,}", text))
    chosen = chance.sample(words, min(max(round(share * len(words)), 1), len(words)))
    for word in sorted(chosen, key=lambda word: -word.start()):
        text = text[: word.start()] + slip(word[0], chance) + text[word.end() :]
    return text
