"""The game rules, as pure code: no Discord, database, clock, global random state or user-facing text.

Comments cite rules by their numbers in docs/rules.md, such as A1 and L3.
"""
