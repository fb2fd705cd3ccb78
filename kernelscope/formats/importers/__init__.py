"""Read other tools' listings, tables and logs into a Report, write their CSV layouts, and translate Brook+."""
