#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void logistic(global float *out, int n)
{
    T x = 0.5f, r = 2 + get_global_id(0) * 1e-7f;
    for (int i = 0; i < n; i++)
        x = r * x * (1 - x);
    out[get_global_id(0)] = x;
}

kernel void triad(global T *a, global const T *b, global const T *c, float scale)
{
    int i = get_global_id(0);
    a[i] = b[i] + scale * c[i];
}

// With T double, the constants are those of someone who left off the f.
kernel void relax(global float *out, global const float *in, int n)
{
    float x = in[get_global_id(0)], y = 0;
    for (int i = 0; i < n; i++) {
        y = y * (T)0.9 + x * (T)0.1;
        x = x * (T)0.99 + (T)0.003;
    }
    out[get_global_id(0)] = y;
}

kernel void potential(global float *out, global const float2 *charges, int n)
{
    T x = get_global_id(0) * 1e-6f, sum = 0;
    for (int j = 0; j < n; j++) {
        T d = x - charges[j].x;
#if RSQRT
        sum += charges[j].y * rsqrt(d * d + 1);
#else
        sum += charges[j].y / sqrt(d * d + 1);
#endif
    }
    out[get_global_id(0)] = sum;
}

kernel void entropy(global float *out, int n)
{
    T p = 0.1f + get_global_id(0) * 1e-7f, sum = 0;
    for (int i = 0; i < n; i++) {
        sum -= p * log(p);
        p += (T)0.001f;
    }
    out[get_global_id(0)] = sum;
}
