#pragma OPENCL EXTENSION __cl_clang_bitfields : enable
