"""What the suites share: clusters, clients, data loading, timing and reports."""
