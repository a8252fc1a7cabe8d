"""Events as they are stored, and as JSON. Models stay packed until a reader asks for them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import orjson

from vitalfew.plan import ModelBatch

StoredEvent = dict[bytes, bytes]

_EVENT_BYTES, _EVENT_MODELS = 1 << 19, 4096
"""An event is read again for each of its pieces."""
_ENTRY_BYTES = 32


def plain_event(kind: str, **fields: object) -> StoredEvent:
    return {b"type": kind.encode(), b"fields": orjson.dumps(fields)}


def event_size(event: StoredEvent) -> int:
    return _ENTRY_BYTES + sum(map(len, event.values()))


def models_events(batch: ModelBatch) -> Iterator[StoredEvent]:
    for start in range(0, len(batch.rss), _EVENT_MODELS):
        yield from _fitting_events(_first(batch.from_step(batch.step + start), _EVENT_MODELS))


def _first(batch: ModelBatch, count: int) -> ModelBatch:
    return replace(batch, terms=batch.terms[:count], rss=batch.rss[:count])


def _fitting_events(batch: ModelBatch) -> Iterator[StoredEvent]:
    """Each carries the names of its own terms, so that a reader can start anywhere."""
    term_names = batch.term_names
    used = np.flatnonzero(np.bincount(batch.terms.ravel() + 1)[1:]).tolist()
    narrow = np.min_scalar_type(-len(term_names)).newbyteorder("<")
    place = {"chain": batch.chain, "step": batch.step}
    event = plain_event("models", response=batch.response, scale=batch.scale, **place) | {
        b"names": orjson.dumps([used, [term_names[term] for term in used]]),
        b"term_type": narrow.str.encode(),
        b"terms": batch.terms.astype(narrow).tobytes(),
        b"rss": batch.rss.astype("<f8", copy=False).tobytes(),
    }
    if event_size(event) <= _EVENT_BYTES or not (half := len(batch.rss) // 2):
        yield event
    else:
        yield from _fitting_events(_first(batch, half))
        yield from _fitting_events(batch.from_step(batch.step + half))


def event_opening(event_id: int, event: StoredEvent) -> bytes:
    """The event's JSON, less any models, and less its closing brace."""
    fields = event[b"fields"][1:-1]
    return b'{"id":%d,"type":"%b"%b' % (event_id, event[b"type"], fields and b"," + fields)


def event_piece(
    event_id: int, event: StoredEvent, start: int, size: int
) -> tuple[bytes, int | None]:
    """About `size` bytes of the event's JSON, from 0 or a `start` that this gave."""
    opening = event_opening(event_id, event)
    if event[b"type"] == b"models":
        models, stop = _models(event, start, size)
        before = b"," if start else opening + b',"models":['
        return before + models + (b"" if stop else b"]}"), stop
    whole, stop = opening + b"}", start + size
    return whole[start:stop], stop if stop < len(whole) else None


def _models(event: StoredEvent, start: int, size: int) -> tuple[bytes, int | None]:
    """Joins pieces of ready JSON, which is several times quicker than making a dict per model."""
    rss = np.frombuffer(event[b"rss"], "<f8").astype(np.float64)
    terms = np.frombuffer(event[b"terms"], event[b"term_type"].decode()).reshape(len(rss), -1)
    used, used_names = orjson.loads(event[b"names"])
    quoted = [orjson.dumps(name) for name in used_names]
    longest_model = 40 + terms.shape[1] * (1 + max(map(len, quoted), default=0))
    stop = start + 1 + size // longest_model
    more, terms, rss = stop < len(rss), terms[start:stop], rss[start:stop]
    place_of = np.zeros(max(used, default=0) + 2, np.int32)  # The padding, -1, finds a 0.
    place_of[used] = range(1, len(used) + 1)
    places, names = place_of[terms], np.array([b"", *quoted], object)
    later_names = b"," + names
    later_names[0] = b""
    pieces = np.empty((len(rss), terms.shape[1] + 3), object)
    pieces[:, 0] = b'},{"terms":['
    pieces[:, 1] = names[places[:, 0]]
    pieces[:, 2:-2] = later_names[places[:, 1:]]
    pieces[:, -2] = b'],"rss":'
    pieces[:, -1] = orjson.dumps(rss, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
    return b"".join(pieces.ravel().tolist())[2:] + b"}", stop if more else None
