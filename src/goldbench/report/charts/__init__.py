"""Charts as Vega-Lite data. Only `export` needs Altair.

Users' text goes into data, domains and titles, and never into a field name or an expression.
"""
