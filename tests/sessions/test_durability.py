import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from routerchain.core.history import Turn
from routerchain.sessions import Sessions


@contextmanager
def writers(url, names, count):
    """Processes that open the same empty database at the same moment."""
    with ExitStack() as stack:
        processes = []
        for name in names:
            command = [sys.executable, Path(__file__).with_name("writer.py"), url, name, str(count)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            processes.append(stack.enter_context(subprocess.Popen(command, text=True, **pipes)))
            stack.callback(processes[-1].kill)
        for process in processes:
            assert process.stdout.readline() == "ready\n"
        for process in processes:
            process.stdin.close()
        yield processes


def test_a_thousand_overlapping_turns_from_four_processes_are_all_kept(url):
    with writers(url, "abcd", 250) as processes:
        assert [process.wait() for process in processes] == [0] * 4

    with Sessions(url) as sessions:
        stored = [turn.input for turn in sessions.turns("shared")]
    assert len(stored) == 1000
    for name in "abcd":
        assert [q for q in stored if q[0] == name] == [f"{name}-{n}" for n in range(250)]


def test_every_acknowledged_turn_survives_kill_9(url):
    with writers(url, "ab", 10**6) as processes:
        acknowledged = []
        for process in processes:
            acknowledged += [process.stdout.readline() for _ in range(30)]
            process.kill()
            acknowledged += [line for line in process.stdout if line.endswith("\n")]

    with Sessions(url) as sessions:
        turns = sessions.turns("shared")
        assert {line.strip() for line in acknowledged} <= {turn.input for turn in turns}
        assert all(turn.text == f"answer to {turn.input}" for turn in turns)
        assert sessions.list()[0].turns == len(turns)


def test_threads_share_one_object(sessions):
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda n: sessions.append("a", Turn(str(n), "a")), range(200)))
    assert sorted(int(turn.input) for turn in sessions.turns("a")) == list(range(200))


def test_a_forked_worker_and_its_parent_both_write(url):
    program = """if True:
        import os, sys
        from routerchain.core.history import Turn
        from routerchain.sessions import Sessions
        sessions = Sessions(sys.argv[1])
        child = os.fork()
        for _ in range(50):
            sessions.append("a", Turn("q", "a"))
        if child:
            assert os.wait()[1] == 0
            print(len(sessions.turns("a")))
    """
    result = subprocess.run([sys.executable, "-c", program, url], capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"100\n", b"")
