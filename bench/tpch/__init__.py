"""The tables and queries of TPC-H."""
