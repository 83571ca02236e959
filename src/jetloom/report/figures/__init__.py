"""The figures of the analysis of the same name. A module has a `TITLE`, and `draw(results)`, which yields `Picture`s.

`results` has the evaluation's `name`, `settings` and `classes`, and the analysis's `options`, `metrics` and `data`.
"""
