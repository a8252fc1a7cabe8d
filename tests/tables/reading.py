import orjson

from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import columns_json, read_table


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, options=ReadOptions(**options))


def columns(content, **options):
    return orjson.loads(columns_json(read(content, **options)))
