"""A web shop: its tables, their generator and the queries of its dashboards."""
