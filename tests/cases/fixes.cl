// Code that a fix must edit with care, or leave alone.
#define WEIGHT 0.04
#define BLEND(a, b) ((a) * 0.25 + (b))
#define AT(p, i) p[(i) * 2]
#define SIDE 16 + 16
#define SUM_UP(p, n) for (int k = 0; k < n; k++) p[get_global_id(0)] += k
typedef float real;

#ifdef cl_khr_fp64
kernel void literals(global real *x, global double *y) {
    int i = get_global_id(0);
    real unused = 0.5; // 0.5 in a comment
    x[i] = x[i] > 0.1 ? x[i] * WEIGHT + unused : BLEND(x[i], 2.) * M_PI;
    y[i] = y[i] * WEIGHT + x[i] * 0.3;
}
kernel void meant(global float *x, global int *n) {
    int i = get_global_id(0);
    x[i] = (double)x[i] * 0.1 + 1e-60 * x[i];
    n[i] = n[i] * 0.7;
}
#endif

kernel void through_macro(global real *out, global const real *in, int n) {
    int i = get_global_id(0), k;
    if (i % 3)
        #pragma unroll 2
        for (k = i; k < n; k++) AT(out, i) += in[k];
}
kernel void sometimes(global float *out, global const float *in, int n) {
    for (int k = 0; k < n; k++) if (get_global_id(0) == 0) out[0] += in[k];
}
kernel void leaves(global float *out, global const float *in, int n) {
    for (int k = 0; k < n; k++) { out[get_global_id(0)] += in[k]; if (in[k] > 0.9f) return; }
}
kernel void may_be_one(global float *out, global const float *in, int n, int j) {
    int i = get_global_id(0);
    for (int k = 0; k < n; k++) { out[i] += in[k]; out[j] *= 2; }
}
kernel void moves(global float *out, global const float *in, int n) {
    int i = get_global_id(0) * n;
    for (int k = 0; k < n; k++) { out[i] += in[k]; i += k & 1; }
}
kernel void loop_in_macro(global float *out, int n) { SUM_UP(out, n); }
kernel void counter_read_later(global float *out, global const float *in, int n) {
    int k = 7;
    for (k = 0; k < n; k++) out[get_global_id(0)] += in[k];
    out[get_global_id(0)] *= k;
}

kernel void sized_by_macro(global float *x) {
    local float t[SIDE][SIDE];
    int l = get_local_id(0) % 32;
    if (get_local_id(0) < 32) for (int j = 0; j < 32; j++) t[l][j] = x[get_global_id(0)] + j;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = t[l][5];
}
kernel void flattened(global float *x) {
    local float t[32][32];
    local float *flat = &t[0][0];
    for (int j = get_local_id(0); j < 1024; j += get_local_size(0)) flat[j] = j;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = t[get_local_id(0) % 32][5];
}

kernel void returns_early(global const int *in, global int *out) {
    if (get_global_id(0) % 5 == 0) return;
    if (in[get_global_id(0)] & 1) atomic_add(out + in[get_global_id(0)], 3);
    else atomic_dec(&out[get_local_id(0)]);
}
kernel void takes_a_ticket(global const int *in, global int *out, global int *ticket) {
    ticket[get_global_id(0)] = atomic_inc(&out[in[get_global_id(0)] & 3]);
}

float __attribute__((noinline)) twice(float x);
float __attribute__((noinline)) twice(float x) { return 2 * x; }
kernel void with_prototype(global float *x) { x[get_global_id(0)] = twice(x[get_global_id(0)]); }

uint wrapped(uint x, uint by) { return x % by; }
kernel void divides(global uint *x, const int width, int other) {
    int pitch = width + 1;
    x[get_global_id(0)] = wrapped(x[get_global_id(0)], pitch) + other;
}
