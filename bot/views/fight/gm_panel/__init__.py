"""The pages of the GM panel."""
