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
    return plain_event("models", chain=batch.chain, step=batch.step) | {
        b"names": orjson.dumps([used, [term_names[term] for term in used]]),
        b"terms": batch.terms.astype("<i4", copy=False).tobytes(),
        b"rss": batch.rss.astype("<f8", copy=False).tobytes(),
    }


def _batch(event: StoredEvent) -> ModelBatch:
    rss = np.frombuffer(event[b"rss"], "<f8").copy()
    terms = np.frombuffer(event[b"terms"], "<i4").reshape(len(rss), -1).copy()
    return ModelBatch(terms=terms, rss=rss, **orjson.loads(event[b"fields"]))


def _models(event: StoredEvent) -> list[dict[str, object]]:
    batch = _batch(event)
    used, used_names = orjson.loads(event[b"names"])
    names = np.empty(max(used, default=0) + 2, object)  # The padding, -1, finds None at the end.
    names[used] = used_names
    rows = names[batch.terms].tolist()
    if (batch.terms < 0).any():
        rows = [[name for name in row if name is not None] for row in rows]
    return [{"terms": row, "rss": rss} for row, rss in zip(rows, batch.rss.tolist(), strict=True)]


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
