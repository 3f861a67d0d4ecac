"""Routing with no LLM: a classifier fitted to the catalog's own texts.

The path of a question, with the module for each step:

1. `passages`     A long question is cut into passages; most are one.
2. `encoder`      It gets a dense embedding, from the `local` model or a LangChain `adapter`,
   `lexical`      and a sparse one: TF-IDF weights on its words and word pieces.
3. `features`     The two are joined into a point, and compared with the catalog's points.
4. `scoring`      Kernel `ridge` regression turns those similarities into a score for each expert.
5. `calibration`  Scores become probabilities, with some left over for "no expert fits".
6. `classifier`   The likeliest expert gets the question if it reaches the threshold.
   `certainty`    The decision is `sure` if the nearest examples and the wording bear it out.

A large catalog first tries steps 3 to 5 on a static embedding, and exits early if the question is
easy. A question in doubt is tried again with its `spelling` corrected, and one in a `foreign`
language is compared by meaning. `fitting` makes the `model` from the `examples`, and `cache` keeps
it. `loading` chooses the encoder, by the catalog's `language` if none is named. A local one is
prepared once: `converting` takes its `download`, reads its `recipe` and `weights`, and builds its
`network`.
"""

from routerchain.classifier.arrays import Floats
from routerchain.classifier.classifier import Classifier
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.loading import load_encoder

__all__ = ["Classifier", "Encoder", "Floats", "load_encoder"]
