"""Does a session lose turns when writers overlap, and does a turn cost more as it grows?

python -m benchmarks.sessions
"""

import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import count

from langchain_core.language_models import FakeListChatModel

from routerchain.core.decision import Decision
from routerchain.core.history import Turn
from routerchain.sessions import Sessions
from tests.sessions import postgres

PROCESSES, OVERLAPPING_TURNS = 4, 1_000
SHORT, LONG, SAMPLES = 10, 10_000, 100

RANKING = tuple((f"expert {number}", 0.1) for number in range(10))
DECISION = Decision("expert 0", 0.9, RANKING, "embedding")
ANSWER = "An answer of ordinary length. " * 20


def take_turn(sessions: Sessions, session_id: str, question: str = "A question?") -> float:
    """The seconds that a chain spends on its session in one turn."""
    began = time.perf_counter()
    sessions.history(session_id)
    sessions.append(session_id, Turn(question, ANSWER, DECISION))
    return time.perf_counter() - began


def turn_costs(url: str | None) -> tuple[float, float]:
    """Median milliseconds for turn 10 and for turns from 10,000 on, measured alternately."""
    summariser = FakeListChatModel(responses=["A summary. " * 100])
    with Sessions(url) as sessions:
        for _ in range(LONG - 2):
            sessions.append("long", Turn("A question?", ANSWER, DECISION))
        sessions.llm = summariser
        take_turn(sessions, "long")  # starts the summary of all that
        short, long = [], []
        for sample in range(SAMPLES):
            for _ in range(SHORT - 1):
                take_turn(sessions, f"short {sample}")
            for session_id, times in ((f"short {sample}", short), ("long", long)):
                sessions.wait()
                times.append(take_turn(sessions, session_id))
    return statistics.median(short) * 1000, statistics.median(long) * 1000


def write(url: str, name: int, start: Callable[[], object]) -> None:
    with Sessions(url) as sessions:
        start()
        for number in range(OVERLAPPING_TURNS // PROCESSES):
            take_turn(sessions, "shared", f"{name}-{number}")


def overlap(url: str) -> tuple[int, float]:
    """Turns lost, and turns a second, with several processes in one session."""
    context = multiprocessing.get_context("spawn")
    start = context.Barrier(PROCESSES + 1)
    writers = [context.Process(target=write, args=(url, n, start.wait)) for n in range(PROCESSES)]
    for writer in writers:
        writer.start()
    start.wait(120)
    for writer in writers:
        writer.join()
    with Sessions(url) as sessions:
        turns = sessions.turns("shared")
    seconds = (turns[-1].created - turns[0].created).total_seconds()
    return OVERLAPPING_TURNS - len({turn.input for turn in turns}), len(turns) / seconds


def stores(stack: ExitStack) -> Iterator[tuple[str, Callable[[], str | None]]]:
    yield "memory", lambda: None
    folder, numbers = stack.enter_context(tempfile.TemporaryDirectory()), count()
    yield "SQLite", lambda: f"{folder}/{next(numbers)}.db"
    if postgres.find_programs():
        yield "PostgreSQL", stack.enter_context(postgres.cluster())
    else:
        print("PostgreSQL is not installed, so it is left out.")


def main() -> None:
    print("| Store | Turn 10 | Turn 10,000 | Lost of 1,000 overlapping | Turns a second |")
    print("|---|---|---|---|---|")
    with ExitStack() as stack:
        for name, new_database in stores(stack):
            short, long = turn_costs(new_database())
            shared = "{} | {:,.0f}".format(*overlap(url)) if (url := new_database()) else "|"
            print(f"| {name} | {short:.2f} ms | {long:.2f} ms | {shared} |", flush=True)


if __name__ == "__main__":
    main()
