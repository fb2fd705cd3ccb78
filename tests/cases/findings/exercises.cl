// Pairs of a kernel with one flaw, and its twin without.
#define X get_global_id(0)
#define Y get_global_id(1)
#define TRANSPOSE(pitch) \
    local float tile[32][pitch]; \
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 32, top = get_group_id(1) * 32; \
    for (int j = y; j < 32; j += 8) tile[j][x] = in[(top + j) * n + left + x]; \
    barrier(CLK_LOCAL_MEM_FENCE); \
    for (int j = y; j < 32; j += 8) out[(left + j) * n + top + x] = tile[x][j];

kernel void square(int n, global const float *in, global float *out) { TRANSPOSE(32) }
kernel void padded(int n, global const float *in, global float *out) { TRANSPOSE(33) }

kernel void direct(int n, global const float *in, global float *out) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[Y * n + k] * in[(n + k) * n + X];
    out[Y * n + X] = sum;
}
kernel void tiled(int n, global const float *in, global float *out) {
    local float a[8][32], b[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += 32) {
        a[y][x] = in[Y * n + t + x];
        for (int j = 0; j < 32; j += 8) b[y + j][x] = in[(n + t + y + j) * n + X];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 32; k++) sum += a[y][k] * b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[Y * n + X] = sum;
}

kernel void contended(int n, global const uchar *keys, global uint *bins) {
    for (int k = 0; k < 64; k++) atomic_inc(&bins[keys[(k * get_global_size(1) + Y) * get_global_size(0) + X]]);
}
kernel void combined(int n, global const uchar *keys, global uint *bins) {
    local uint own[256];
    int id = get_local_id(1) * get_local_size(0) + get_local_id(0);
    own[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 64; k++) atomic_inc(&own[keys[(k * get_global_size(1) + Y) * get_global_size(0) + X]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[id], own[id]);
}

kernel void variable(int n, global uint *bins) {
    uint x = X;
    for (int k = 0; k < 32; k++) x = (x * 17364 + k) % n;
    bins[Y * n + X] = x;
}
kernel void fixed(int n, global uint *bins) {
    uint x = X;
    for (int k = 0; k < 32; k++) x = (x * 17364 + k) % 65521;
    bins[Y * n + X] = x;
}
