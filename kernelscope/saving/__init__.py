"""Reports that outlive the process: the saved file, the record in a notebook, and checking one again."""
