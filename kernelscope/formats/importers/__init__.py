"""Read other tools' listings, tables and logs as builds."""
