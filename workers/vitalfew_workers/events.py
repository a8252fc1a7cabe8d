"""Events as they are stored, and as JSON. Models stay packed until a reader asks for them."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson

from vitalfew.plan import ModelBatch
from vitalfew_workers import keys
from vitalfew_workers.store import Redis

StoredEvent = dict[bytes, bytes]


def plain_event(kind: str, **fields: object) -> StoredEvent:
    return {b"type": kind.encode(), b"fields": orjson.dumps(fields)}


def models_event(batch: ModelBatch, term_names: Sequence[str]) -> StoredEvent:
    """Carries the names of its own terms, so that a reader can start anywhere."""
    used = np.flatnonzero(np.bincount(batch.terms.ravel() + 1)[1:]).tolist()
    narrow = np.min_scalar_type(-len(term_names)).newbyteorder("<")
    return plain_event("models", chain=batch.chain, step=batch.step) | {
        b"names": orjson.dumps([used, [term_names[term] for term in used]]),
        b"term_type": narrow.str.encode(),
        b"terms": batch.terms.astype(narrow).tobytes(),
        b"rss": batch.rss.astype("<f8", copy=False).tobytes(),
    }


def _batch(event: StoredEvent) -> ModelBatch:
    rss = np.frombuffer(event[b"rss"], "<f8").copy()
    terms = np.frombuffer(event[b"terms"], event[b"term_type"].decode()).astype(np.int32)
    return ModelBatch(terms=terms.reshape(len(rss), -1), rss=rss, **orjson.loads(event[b"fields"]))


def _models(event: StoredEvent) -> orjson.Fragment:
    """Joins pieces of ready JSON, which is several times quicker than making a dict per model."""
    batch = _batch(event)
    used, used_names = orjson.loads(event[b"names"])
    names = np.full(max(used, default=0) + 2, b"", object)  # The padding, -1, finds the last.
    names[used] = [orjson.dumps(name) for name in used_names]
    later_names = b"," + names
    later_names[-1] = b""
    pieces = np.empty((len(batch.rss), batch.terms.shape[1] + 3), object)
    pieces[:, 0] = b'},{"terms":['
    pieces[:, 1] = names[batch.terms[:, 0]]
    pieces[:, 2:-2] = later_names[batch.terms[:, 1:]]
    pieces[:, -2] = b'],"rss":'
    pieces[:, -1] = orjson.dumps(batch.rss, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
    return orjson.Fragment(b"[" + b"".join(pieces.ravel().tolist())[2:] + b"}]")


def event_json(event_id: int, event: StoredEvent, **more: object) -> bytes:
    fields = {"id": event_id, "type": event[b"type"].decode(), **orjson.loads(event[b"fields"])}
    if event[b"type"] == b"models":
        fields["models"] = _models(event)
    return orjson.dumps(fields | more)


def stored_batches(store: Redis, job_id: str) -> list[ModelBatch]:
    """Every model in a job's stream, in (chain, step) order."""
    batches = (_batch(event) for event in _all_events(store, job_id) if event[b"type"] == b"models")
    return sorted(batches, key=lambda batch: (batch.chain, batch.step))


def _all_events(store: Redis, job_id: str) -> Iterator[StoredEvent]:
    start, page_size = b"-", 32
    while True:
        page = store.xrange(keys.events(job_id), start, count=page_size)
        yield from (event for _, event in page)
        if len(page) < page_size:
            return
        start = b"(" + page[-1][0]
