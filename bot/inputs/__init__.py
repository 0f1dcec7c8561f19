"""Code that command packages share: option parsing, lookups, access checks, file jobs and the sheet reply."""
