#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define SCALE 0.3
#define TIMES(x) ((x) * SCALE)
typedef double real;
#define LOOP(type, step) type x = a[get_global_id(0)]; for (int i = 0; i < 64; i++) x = step; a[get_global_id(0)] = x;

float damp(float x) { return x * 0.99; }
float careful(float x) { double t = x * 0.99; return t * t + 0.1; }

kernel void literal(global float *a) {
    float x = a[get_global_id(0)];
    for (int i = 0; i < 64; i++)
        x = x * 0.3 + 0.1;
    a[get_global_id(0)] = x;
}
kernel void macro(global float *a) { LOOP(float, TIMES(x) + 1) }
kernel void pi(global float *a) { LOOP(float, x * M_PI) }
kernel void function(global float *a) { LOOP(float, exp(-0.3 * x)) }
kernel void cast_function(global float *a) { LOOP(float, exp((double)x)) }
kernel void helper(global float *a) { LOOP(float, damp(x)) }
kernel void suffixed(global float *a) { LOOP(float, exp(-0.3f * x)) }
kernel void exact(global float *a) { LOOP(float, x * 0.5) }
kernel void data(global double *a) { LOOP(float, x * 0.3) }
kernel void summed(global float *a) { LOOP(real, x * 0.3 + 0.1) }
kernel void cast(global float *a) { LOOP(float, (double)x * x * 0.3) }
kernel void declared(global float *a) { LOOP(float, careful(x)) }
kernel void named(global float *a) { real x = a[get_global_id(0)]; a[get_global_id(0)] = exp(x * 0.3); }
