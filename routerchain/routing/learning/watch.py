"""Noticing that local decisions have begun to be wrong."""

import random
from collections import deque
from collections.abc import Iterable

CHECK_EVERY = 36
_RECENT_CHECKS, _ALARMING = 5, 3
_PROOF = 8


class Watch:
    """Picks the local decisions to check, and keeps track of the destinations under suspicion.

    A failed check hands its destination's questions back to the LLM. Two agreeing answers clear
    it. If the LLM instead keeps naming the same other destination, what was learned is out of date.
    Several failed checks in a short time put every destination under suspicion.
    """

    def __init__(self, destinations: Iterable[str | None]) -> None:
        self._destinations = tuple(destinations)
        self._random = random.Random(0)
        self._decided, self._next_check = 0, CHECK_EVERY
        self._failures: deque[bool] = deque(maxlen=_RECENT_CHECKS)
        self._suspects: dict[str | None, tuple[int, frozenset[str | None]]] = {}

    def is_due(self) -> bool:
        """Count a local decision. One in each run is checked, at a random place in it."""
        self._decided += 1
        if self._decided < self._next_check:
            return False
        next_run = (self._decided // CHECK_EVERY + 1) * CHECK_EVERY
        self._next_check = next_run + self._random.randrange(CHECK_EVERY)
        return True

    def suspects(self, destination: str | None) -> bool:
        return destination in self._suspects

    def checked(self, agreed: bool) -> None:
        self._failures.append(not agreed)
        if sum(self._failures) >= _ALARMING:
            self._failures.clear()
            self._suspects = dict.fromkeys(self._destinations, (1, frozenset())) | self._suspects

    def is_outdated(self, guess: str | None, answer: str | None) -> bool:
        """Weigh the LLM's answer to a question that would have been decided locally."""
        suspicion, others = self._suspects.pop(guess, (0, frozenset()))
        if answer == guess:
            suspicion -= 1
        elif answer in others or not others:
            suspicion += 2
        if answer != guess:
            others |= {answer}
        if 0 < suspicion < _PROOF:
            self._suspects[guess] = suspicion, others
        return suspicion >= _PROOF
