// The cost of launching, of mixing units, and of branching.

kernel void empty(global float *out, int n)
{
    if (n < 0)
        out[0] = 0;
}

// For each 8 multiply-adds: LOGIC integer operations and SPECIAL reciprocal roots.
kernel void mixed(global float *out, float a, uint mask, int n)
{
    float x[8], s[4];
    uint u[8];
    for (int i = 0; i < 8; i++) {
        x[i] = s[i % 4] = get_local_id(0) + i + 1;
        u[i] = get_global_id(0) * (i + 3);
    }
#pragma unroll 4
    for (int trip = 0; trip < n; trip++) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            x[i] = fma(x[i], a, a);
            if (i < LOGIC)
                u[i] = (u[i] & u[(i + 1) % 8]) ^ (mask + i);
            if (i < SPECIAL)
                s[i % 4] = native_rsqrt(s[i % 4]);
        }
    }
    float sum = 0;
    for (int i = 0; i < 8; i++)
        sum += x[i] + u[i] + s[i % 4];
    out[get_global_id(0)] = sum;
}

#define PATH(k) for (int trip = 0; trip < n; trip++) { x = fma(x, a, k##.0f); y = fma(y, x, -k##.0f) * a; } break

// Runs of RUN neighbours take the same one of WAYS paths.
kernel void paths(global float *out, float a, int n)
{
    float x = get_local_id(0), y = a;
    switch (get_global_id(0) / RUN % WAYS) {
    case 0: PATH(1);
    case 1: PATH(2);
    case 2: PATH(3);
    default: PATH(4);
    }
    out[get_global_id(0)] = x + y;
}

kernel void barriers(global float *out, float a, int n)
{
    float x = get_local_id(0);
#pragma unroll 4
    for (int trip = 0; trip < n; trip++) {
        x = fma(x, a, a);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = x;
}
