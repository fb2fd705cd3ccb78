// Before OpenCL 1.2, printf came from cl_amd_printf.
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
int printf(constant const char *format, ...);
