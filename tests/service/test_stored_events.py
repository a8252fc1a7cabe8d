import numpy as np
import orjson
from hypothesis import given
from hypothesis import strategies as st

from vitalfew.plan import ModelBatch
from vitalfew_workers.jobs.events import event_piece, models_events

PIECE_BYTES = 50_000
MODELS = st.lists(
    st.tuples(st.sets(st.integers(0, 5), max_size=4).map(sorted), st.floats(0, 1e300)), min_size=1
)


def pieces(event):
    start = 0
    while start is not None:
        piece, start = event_piece(7, event, start, PIECE_BYTES)
        yield piece


@given(st.lists(st.text(), min_size=6, max_size=6), MODELS, st.sampled_from([6, 128, 129, 40_000]))
def test_packed_models_come_out_as_they_went_in(names, models, n_terms):
    names = [""] * (n_terms - 6) + names
    models = [([term + n_terms - 6 for term in terms], rss) for terms, rss in models]
    width = max(1, *(len(terms) for terms, _ in models))
    padded = np.array([terms + [-1] * (width - len(terms)) for terms, _ in models], np.int32)
    batch = ModelBatch(2, 30, padded, np.array([rss for _, rss in models]), names, "y")
    [event] = models_events(batch)
    assert orjson.loads(b"".join(pieces(event))) == {
        "id": 7,
        "type": "models",
        "response": "y",
        "scale": "identity",
        "chain": 2,
        "step": 30,
        "models": [{"terms": [names[t] for t in terms], "rss": rss} for terms, rss in models],
    }


def test_long_names_make_more_pieces_and_not_larger_ones():
    names = [f"{number:01000}" for number in range(2000)]
    random = np.random.default_rng(0)
    terms = np.sort(random.integers(0, len(names), (3000, 5), dtype=np.int32))
    batch, found = ModelBatch(0, 0, terms, random.uniform(size=3000), names, "y"), []
    for event in models_events(batch):
        made = list(pieces(event))
        assert max(map(len, made)) < 1.2 * PIECE_BYTES
        parsed = orjson.loads(b"".join(made))
        assert parsed["step"] == len(found)
        found += [model["terms"] for model in parsed["models"]]
    assert found == [[names[term] for term in model] for model in terms]
