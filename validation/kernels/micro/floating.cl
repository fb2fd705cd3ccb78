// ILP independent chains of one floating-point operation OP on type T. Each keeps its value in a plain range.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define op_add(x) (x + b)
#define op_mul(x) (x * a)
#define op_fma(x) fma(x, a, b)
#define op_min(x) fmin(x + b, a)
#define op_select(x) (x > a ? x - b : x + a)
#define op_floor(x) (floor(x) + b)
#define op_to_int(x) ((T)(int)x + b)
#define op_to_float(x) ((T)((float)x + 0.5f) * a)
#define op_divide(x) (a / x + b)
#define op_sqrt(x) (sqrt(x) + b)
#define op_rsqrt(x) (rsqrt(x) + b)
#define op_sin(x) (sin(x) + b)
#define op_cos(x) (cos(x) + b)
#define op_tan(x) (tan(x) * (T)0.01f + b)
#define op_exp(x) exp(-x)
#define op_log(x) log(x + 2)
#define op_pow(x) pow(x + b, b)
#define op_atan2(x) atan2(a, x)
#define op_tanh(x) (tanh(x) + b)
#define op_erf(x) (erf(x) + b)
#define op_fmod(x) fmod(x + 3, a)
#define op_native_divide(x) (native_divide(a, x) + b)
#define op_native_sqrt(x) (native_sqrt(x) + b)
#define op_native_rsqrt(x) (native_rsqrt(x) + b)
#define op_native_sin(x) (native_sin(x) + b)
#define op_native_exp(x) native_exp(-x)
#define op_native_log(x) native_log(x + 2)
#define op_native_powr(x) native_powr(x + b, b)
#define PASTE(a, b) a##b
#define APPLY(op, x) PASTE(op_, op)(x)

kernel void chain(global T *out, float first, float second, int n)
{
    T a = first, b = second, x[ILP], sum = 0;
    for (int i = 0; i < ILP; i++)
        x[i] = 1 + (get_local_id(0) + i) * (T)0.001f;
#pragma unroll 1
    for (int trip = 0; trip < n; trip++) {
#pragma unroll
        for (int step = 0; step < UNROLL; step++)
#pragma unroll
            for (int i = 0; i < ILP; i++)
                x[i] = APPLY(OP, x[i]);
    }
    for (int i = 0; i < ILP; i++)
        sum += x[i];
    out[get_global_id(0)] = sum;
}
