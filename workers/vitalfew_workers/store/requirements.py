"""All that vitalfew needs of a Redis, checked at start."""

import redis

from vitalfew_workers.errors import StartupError
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import SOCKET_TIMEOUT, Redis, is_passing

OLDEST_VERSION = 7


def check_server(store: Redis) -> None:
    """Writes nothing, so that a full Redis passes."""
    try:
        _check_facts(store.info())
        store.eval("#!lua flags=no-writes\nreturn 1", 0)
        store.exists(keys.FORMAT, "rq:queues")
        store.publish(keys.CHANGES, "")
        with store.pubsub() as notices:
            notices.subscribe(keys.CHANGES)
            notices.get_message(timeout=SOCKET_TIMEOUT)
    except redis.ResponseError as error:
        if is_passing(error):
            raise
        raise StartupError(
            f"Redis refuses what vitalfew needs: {str(error).rstrip('.')}. Give its user the keys "
            "~vitalfew:* and ~rq:*, the channels &vitalfew:*, and the commands +@all."
        ) from None


def _check_facts(facts: dict[str, object]) -> None:
    version, policy = str(facts["redis_version"]), facts.get("maxmemory_policy", "noeviction")
    if int(version.split(".")[0]) < OLDEST_VERSION:
        raise StartupError(f"This Redis is version {version}. Use {OLDEST_VERSION} or newer.")
    if facts.get("cluster_enabled"):
        raise StartupError("This Redis is a cluster. Use a single server.")
    if facts.get("role") == "slave":
        raise StartupError("This Redis is a read-only replica. Use its primary.")
    # A host that leaves out `maxmemory` has one.
    if policy != "noeviction" and facts.get("maxmemory") != 0:
        raise StartupError(
            f"This Redis evicts data when full ({policy}). Set its maxmemory-policy to noeviction."
        )
