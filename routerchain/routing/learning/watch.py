"""Noticing that local decisions have begun to be wrong."""

import random
from collections import deque

CHECK_EVERY = 36
_RECENT_CHECKS, _ALARMING = 5, 3
_ALARM, _LOUDEST_ALARM = 6.0, 30.0
_PROOF = 8


class Watch:
    """Picks the local decisions to check, and says which must go back to the LLM for now.

    A failed check puts its destination under suspicion, and two agreeing answers clear it. If the
    LLM instead keeps naming the same other destination, what was learned of it is out of date.
    Several failed checks in a short time raise an alarm, which puts every destination under
    suspicion until the LLM agrees more than three times in five.
    """

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._decided, self._next_check = 0, 2 * CHECK_EVERY - 1
        self._failures: deque[bool] = deque(maxlen=_RECENT_CHECKS)
        self._alarm = 0.0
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
        return self._alarm > 0 or destination in self._suspects

    def checked(self, agreed: bool) -> None:
        self._failures.append(not agreed)
        if sum(self._failures) >= _ALARMING:
            self._failures.clear()
            self._alarm = _ALARM

    def is_outdated(self, guess: str | None, answer: str | None) -> bool:
        """Weigh the LLM's answer to a question that would have been decided locally."""
        if self._alarm > 0:
            self._alarm = min(self._alarm + (-1 if answer == guess else 1.5), _LOUDEST_ALARM)
        suspicion, others = self._suspects.pop(guess, (0, frozenset()))
        if answer == guess:
            suspicion -= 1
        else:
            suspicion += 2 if answer in others or not others else 0
            others |= {answer}
        if 0 < suspicion < _PROOF:
            self._suspects[guess] = suspicion, others
        return suspicion >= _PROOF
