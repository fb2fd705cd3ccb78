"""Rewrites of what LLVM's R600 back end cannot select, one to a module. They run in a worker.

Each has ``run(module, kernel)``, which returns whether it changed anything. A kernel that none of them
changes reaches llc as clang left it. ``NOTE``, where a pass has one, is shown with the kernels that it changes.
"""
