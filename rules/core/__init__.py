"""Base types shared by all rules packages: records, enums, errors, limits and name matching."""
