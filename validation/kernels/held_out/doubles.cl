#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void orbit(global float *out, float dt, int steps)
{
    REAL x = 1 + get_global_id(0) * 1e-7f, y = 0, vx = 0, vy = 1;
    for (int t = 0; t < steps; t++) {
        REAL inverse = rsqrt(x * x + y * y), pull = -dt * inverse * inverse * inverse;
        vx += pull * x, vy += pull * y;
        x += dt * vx, y += dt * vy;
    }
    out[get_global_id(0)] = x;
}

// Single-precision data, summed in REAL.
kernel void channel_power(global float *out, global const float *samples, int n)
{
    REAL total = 0;
    for (int i = 0; i < n; i++) {
        REAL v = samples[i * get_global_size(0) + get_global_id(0)];
        total += v * v;
    }
    out[get_global_id(0)] = total;
}

kernel void chebyshev(global float *out, global const REAL *c, int n)
{
    REAL x = get_global_id(0) * 5e-7f, b1 = 0, b2 = 0;
    for (int k = n - 1; k > 0; k--) {
        REAL b0 = 2 * x * b1 - b2 + c[k];
        b2 = b1;
        b1 = b0;
    }
    out[get_global_id(0)] = x * b1 - b2 + c[0];
}

kernel void heat(global REAL *next, global const REAL *now, int pitch)
{
    int at = (get_global_id(1) + 1) * pitch + get_global_id(0) + 32;
    next[at] = now[at] + (REAL)0.2f * (now[at - 1] + now[at + 1] + now[at - pitch] + now[at + pitch] - 4 * now[at]);
}

kernel void discount(global double *out, int years)
{
    double rate = 0.01 + get_global_id(0) * 1e-8, value = 0, factor = 1, yearly = exp(-rate);
    for (int t = 1; t <= years; t++) {
        factor = RUNNING ? factor * yearly : exp(-rate * t);
        value += factor * (100 + t);
    }
    out[get_global_id(0)] = value;
}
