"""Reports that outlive the process: the saved file, and the record in a notebook."""
