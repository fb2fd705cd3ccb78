"""What users type and click: options, the command line, magics and widgets."""
