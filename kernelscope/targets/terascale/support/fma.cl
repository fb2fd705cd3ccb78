// libclc's fma in software, for passes/software_fma.py. Built with -fno-builtin, or it would be the intrinsic again.

float __software_fma(float a, float b, float c) { return fma(a, b, c); }
