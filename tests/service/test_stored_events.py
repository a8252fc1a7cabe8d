import numpy as np
import orjson
from hypothesis import given
from hypothesis import strategies as st

from vitalfew.plan import ModelBatch
from vitalfew_workers.events import event_json, models_event

MODELS = st.lists(
    st.tuples(st.sets(st.integers(0, 5), max_size=4).map(sorted), st.floats(0, 1e300)), min_size=1
)


@given(st.lists(st.text(), min_size=6, max_size=6), MODELS, st.sampled_from([6, 128, 129, 40_000]))
def test_packed_models_come_out_as_they_went_in(names, models, n_terms):
    names = [""] * (n_terms - 6) + names
    models = [([term + n_terms - 6 for term in terms], rss) for terms, rss in models]
    width = max(1, *(len(terms) for terms, _ in models))
    padded = np.array([terms + [-1] * (width - len(terms)) for terms, _ in models], np.int32)
    batch = ModelBatch(2, 30, padded, np.array([rss for _, rss in models]), names, "y")
    assert orjson.loads(event_json(7, models_event(batch))) == {
        "id": 7,
        "type": "models",
        "response": "y",
        "scale": "identity",
        "chain": 2,
        "step": 30,
        "models": [{"terms": [names[t] for t in terms], "rss": rss} for terms, rss in models],
    }
