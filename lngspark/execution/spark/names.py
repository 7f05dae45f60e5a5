"""How files are named to Spark's readers, and known again in the rows that those bring."""

import re
from urllib.parse import unquote, urlsplit

from lngspark.reading.places import hadoop_name, local_path
from lngspark.reading.source import Source

NOT_FOR_SPARK = re.compile(r"(^|/)[_.][^/]*$|:|\._COPYING_$|[\ud800-\udfff]")
"""Its readers drop these paths without a word, or fail on them."""


def literal(location: str) -> str:
    """Spark's readers take every path for a pattern."""
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", location)


def spark_name(file: Source) -> str:
    return literal(_whole(file))


def key_of(file: Source) -> str:
    """Its path alone, since Spark may spell the scheme and the authority another way."""
    return re.sub(r"^[^/]*(//[^/]*)?", "", _whole(file))


def key_in(uri: str) -> str:
    """The same, from `_metadata.file_path`."""
    return unquote(urlsplit(uri).path)


def _whole(file: Source) -> str:
    return hadoop_name(path) if (path := local_path(file.location)) else file.location
