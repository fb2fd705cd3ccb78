"""The few lines that open a page: what limits each kernel, which variant wins, and the next step."""
