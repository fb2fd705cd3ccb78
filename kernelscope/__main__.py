"""``python -m kernelscope``."""

from kernelscope.ui.cli import main

raise SystemExit(main())
