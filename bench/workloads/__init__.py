"""The table of workloads. Each module has a `WORKLOADS` list, and a section of docs/performance.md."""
