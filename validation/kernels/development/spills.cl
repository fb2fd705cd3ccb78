// A group of 1024 leaves each work-item 64 registers.
#define GROUP_SIZE __attribute__((reqd_work_group_size(GROUP, 1, 1)))

kernel GROUP_SIZE void oscillators(global float *out, float coupling, int steps)
{
    float x[N], sum = 0;
#pragma unroll
    for (int i = 0; i < N; i++)
        x[i] = (get_global_id(0) % 64 + i) * coupling;
#pragma unroll 1
    for (int t = 0; t < steps; t++)
#pragma unroll
        for (int i = 0; i < N; i++)
            x[i] += coupling * (x[(i + 1) % N] - x[i]);
#pragma unroll
    for (int i = 0; i < N; i++)
        sum += x[i];
    out[get_global_id(0)] = sum;
}

// Unrolled, the delay line lives in registers. Rolled, it lives in memory.
kernel GROUP_SIZE void delay_line(global float *out, global const float *in, int n)
{
    float line[N] = {0}, sum = 0;
    for (int t = 0; t < n; t++) {
#pragma unroll UNROLL
        for (int i = N - 1; i > 0; i--) {
            line[i] = line[i - 1];
            sum += line[i] * 0.01f;
        }
        line[0] = in[t * get_global_size(0) + get_global_id(0)];
    }
    out[get_global_id(0)] = sum;
}

kernel GROUP_SIZE void mode(global uint *out, int n)
{
#if SHARED
    local uint shared[N * GROUP];
#define BIN(i) shared[(i) * GROUP + get_local_id(0)]
#else
    uint bins[N];
#define BIN(i) bins[i]
#endif
    uint state = get_global_id(0), most = 0;
    for (int i = 0; i < N; i++)
        BIN(i) = 0;
    for (int i = 0; i < n; i++) {
        state = state * 1664525u + 1013904223u;
        BIN((state >> 20) % N)++;
    }
    for (int i = 0; i < N; i++)
        most = max(most, BIN(i));
    out[get_global_id(0)] = most;
}
