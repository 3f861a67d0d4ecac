"""The fake OpenAI server, with a log of requests and scripted replies and failures."""

import json
from collections import deque

from tests.support import fake_openai
from tests.support.loopback import LoopbackServer


class Handler(fake_openai.Handler):
    def do_POST(self):
        provider = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        provider.requests.append(body)
        action = provider.script.popleft() if provider.script else provider.always
        if callable(action):
            action = action(self, body)
            if action is None:
                return
        if isinstance(action, int):
            self.send_failure(action, f"scripted failure {action}")
        else:
            self.answer(body, action)


class Provider(LoopbackServer):
    """Each request takes the next action of `script`, then `always`, then the fake's own reply.

    An action is a reply (text, or a `fake_openai.Reply`), an HTTP status to fail with, or a
    function of (handler, body) that returns one of those, or None if it has answered.
    """

    def __init__(self):
        super().__init__(Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.script, self.always = [], deque(), None

    @property
    def prompts(self):
        """The text of each completion or chat request so far."""
        return [fake_openai.prompt_of(body) for body in self.requests if "input" not in body]
