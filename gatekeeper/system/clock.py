"""The time, as every record holds it: UTC, to the second."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
