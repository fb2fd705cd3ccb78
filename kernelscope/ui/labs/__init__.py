"""The classroom labs: copying them, and grading a student's answers. ``checks/`` has the five labs' own checks."""

from kernelscope.ui.labs.copying import copy_notebooks, notebook_folder, student_copy
from kernelscope.ui.labs.hints import require
from kernelscope.ui.labs.kernels import KernelAnswer
from kernelscope.ui.labs.values import ValueAnswer

__all__ = ["KernelAnswer", "ValueAnswer", "copy_notebooks", "notebook_folder", "require", "student_copy"]
