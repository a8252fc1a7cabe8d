"""Events as they are stored, and as JSON. Models stay packed until a reader asks for them."""

import numpy as np
import orjson

from vitalfew.plan import ModelBatch

StoredEvent = dict[bytes, bytes]


def plain_event(kind: str, **fields: object) -> StoredEvent:
    return {b"type": kind.encode(), b"fields": orjson.dumps(fields)}


def models_event(batch: ModelBatch) -> StoredEvent:
    """Carries the names of its own terms, so that a reader can start anywhere."""
    term_names = batch.term_names
    used = np.flatnonzero(np.bincount(batch.terms.ravel() + 1)[1:]).tolist()
    narrow = np.min_scalar_type(-len(term_names)).newbyteorder("<")
    place = {"chain": batch.chain, "step": batch.step}
    return plain_event("models", response=batch.response, scale=batch.scale, **place) | {
        b"names": orjson.dumps([used, [term_names[term] for term in used]]),
        b"term_type": narrow.str.encode(),
        b"terms": batch.terms.astype(narrow).tobytes(),
        b"rss": batch.rss.astype("<f8", copy=False).tobytes(),
    }


def _models(event: StoredEvent) -> orjson.Fragment:
    """Joins pieces of ready JSON, which is several times quicker than making a dict per model."""
    rss = np.frombuffer(event[b"rss"], "<f8").astype(np.float64)
    terms = np.frombuffer(event[b"terms"], event[b"term_type"].decode()).reshape(len(rss), -1)
    used, used_names = orjson.loads(event[b"names"])
    names = np.full(max(used, default=0) + 2, b"", object)  # The padding, -1, finds the last.
    names[used] = [orjson.dumps(name) for name in used_names]
    later_names = b"," + names
    later_names[-1] = b""
    pieces = np.empty((len(rss), terms.shape[1] + 3), object)
    pieces[:, 0] = b'},{"terms":['
    pieces[:, 1] = names[terms[:, 0]]
    pieces[:, 2:-2] = later_names[terms[:, 1:]]
    pieces[:, -2] = b'],"rss":'
    pieces[:, -1] = orjson.dumps(rss, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
    return orjson.Fragment(b"[" + b"".join(pieces.ravel().tolist())[2:] + b"}]")


def event_json(event_id: int, event: StoredEvent, **more: object) -> bytes:
    fields = {"id": event_id, "type": event[b"type"].decode(), **orjson.loads(event[b"fields"])}
    if event[b"type"] == b"models":
        fields["models"] = _models(event)
    return orjson.dumps(fields | more)
