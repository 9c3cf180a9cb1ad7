"""Putting an analysis to use: anchoring, cut-offs, short forms and scoring by hand.

`statistics/` has the formulas. These modules apply them to an `Analysis`, and make its tables.
"""
