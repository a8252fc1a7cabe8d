"""Who may store how much. Each tenant has a share, and all that it causes to be stored counts."""

from dataclasses import dataclass

from vitalfew_workers.errors import StoreFull
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import NO_ROOM, Redis
from vitalfew_workers.store.transaction import Transaction

ITEM_BYTES = 2048
"""What the keys, record and list entries of one job or data set take."""
_OF_MAXMEMORY = 0.8
_OPEN_TO_NEW_WORK = 0.9
"""The rest of a share is for running jobs that turn out larger than was expected."""


@dataclass(frozen=True)
class Share:
    tenant: str
    size: int

    def check(self, taken: bytes | None, needed: int, new_work: bool = True, held: int = 0) -> None:
        """`held` is the part of `taken` that the growing item itself takes."""
        used, limit = int(taken or 0), int(self.size * (_OPEN_TO_NEW_WORK if new_work else 1))
        if held + needed > limit:
            raise StoreFull(
                f"Your share of the store is too small for this, even when empty: it allows "
                f"{limit:,} bytes, and this needs {held + needed:,}. Make it smaller, or raise "
                "VITALFEW_MAX_STORE_BYTES or VITALFEW_MAX_TENANT_BYTES."
            )
        if used + needed > limit:
            raise StoreFull(
                f"Your share of the store is full: your data sets and jobs take {used:,} of "
                f"{limit:,} bytes, and this needs {needed:,}. Delete old ones, or raise "
                "VITALFEW_MAX_STORE_BYTES or VITALFEW_MAX_TENANT_BYTES."
            )

    def require(
        self, transaction: Transaction, needed: int, new_work: bool = True, held: int = 0
    ) -> None:
        """The transaction commits only while this much more fits."""
        self.check(transaction.read("HGET", keys.TENANT_BYTES, self.tenant), needed, new_work, held)


def admit(settings: Settings, tenant: str, needed: int) -> Share:
    """The tenant's share, if both it and the whole store have room for new work of this size."""
    store: Redis = settings.store
    reads = store.pipeline(False).info("memory").get(keys.RESERVED_BYTES)
    memory, reserved, taken = reads.hget(keys.TENANT_BYTES, tenant).execute()
    # The private Redis's maxmemory follows the room on its disk. Some hosts do not tell theirs.
    room = _OF_MAXMEMORY * memory.get("maxmemory", 0) or settings.max_store_bytes
    capacity = int(min(settings.max_store_bytes, room))
    share = Share(tenant, settings.max_tenant_bytes or capacity // len(settings.tenants))
    in_use = memory["used_memory"] + int(reserved or 0)
    if in_use < capacity:
        share.check(taken, needed)
    if in_use + needed > capacity:
        full = "The store is full: it has reached VITALFEW_MAX_STORE_BYTES."
        raise StoreFull(
            f"{NO_ROOM if room < settings.max_store_bytes else full} This needs {needed:,} bytes, "
            f"and your data sets and jobs take {int(taken or 0):,}. Ask the operator for room."
        )
    return share


def charge(transaction: Transaction, tenant: str, size: int) -> None:
    """A negative size gives room back."""
    if size:
        transaction.writes.hincrby(keys.TENANT_BYTES, tenant, size)
