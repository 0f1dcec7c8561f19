"""Import and export of characters, libraries and house rules.

Every function is pure and CPU-bound, so call it outside the event loop. An import is all-or-nothing. A `UserError`
about one location in a file has the params `row` and `column`.
"""
