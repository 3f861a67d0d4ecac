"""A short stream against a real model, such as: real_model.py openai:NAME"""

import argparse
import time

from streams import Stream

from routerchain import CascadeRouterChain

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--routes", type=int, default=5)
    options = parser.parse_args()
    stream = Stream.load("clinc150-10shot").simulated(0, routes=options.routes, examples=0)
    router = CascadeRouterChain.from_catalog(stream.catalog(), options.model)
    rows, began = [], time.monotonic()
    for text, truth, _ in stream.questions:
        decision = router.decide(text)
        rows.append((decision.reason.split(":")[0].split(",")[0], decision.destination == truth))
    router.wait()
    third = len(rows) // 3
    for start in range(0, 3 * third, third):
        some = rows[start : start + third]
        right = {who: [ok for by, ok in some if by == who] for who, _ in sorted(some)}
        cells = ", ".join(f"{who} {sum(each)} of {len(each)}" for who, each in right.items())
        print(f"Questions {start + 1} to {start + third}, right: {cells}")
    print(dict(router._learner.notebook.counts), f"{time.monotonic() - began:.0f} s")
