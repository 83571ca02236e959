"""Toys that make rows of a table directly, one for each module. A module has:

- `Options`, a `Section`, and `COLUMNS`, the names of the columns that it gives;
- `EVENTS_AT_ONCE`, and `generate(events, options, rng)`, which returns each row's event, in order, and the rows.
"""
