"""Dashboard queries, each in the style of the tool that its first line names."""

from pathlib import Path

from ..harness.dataset import Index

TIME_ZONE = "Europe/Berlin"
TABLES = ["events", "orders", "users", "products"]
QUERIES = {path.stem: path.read_text() for path in sorted(Path(__file__).parent.glob("queries/*"))}

# The events have none: their partitions narrow a query to the months that it asks about.
INDEXES = [
    Index("orders", "user_id"),
    Index("orders", "placed_at"),
    Index("orders", "id", primary=True),
    Index("users", "id", primary=True),
    Index("products", "id", primary=True),
]


def data_mb(scale: float) -> float:
    return 1000 * scale
