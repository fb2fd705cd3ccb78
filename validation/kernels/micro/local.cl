// Local and private memory: bandwidth, bank conflicts, latency and atomics.

#define CELLS 2048

kernel void read_local(global T *out, int n)
{
    local T tile[CELLS];
    for (int i = get_local_id(0); i < CELLS; i += 256)
        tile[i] = (T)(i);
    barrier(CLK_LOCAL_MEM_FENCE);
    T sum = 0;
#pragma unroll 16
    for (int i = 0; i < n; i++)
        sum += tile[get_local_id(0) % 32 * STRIDE + i];
    out[get_global_id(0)] = sum;
}

kernel void write_local(global T *out, int n)
{
    volatile local T tile[CELLS];
#pragma unroll 16
    for (int i = 0; i < n; i++)
        tile[get_local_id(0) % 32 * STRIDE + i] = (T)(n);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[get_local_id(0)];
}

kernel void chase_local(global uint *out, int n)
{
    local uint next[CELLS];
    for (int i = get_local_id(0); i < CELLS; i += 32)
        next[i] = (i + 32) % CELLS;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = get_local_id(0);
    for (int i = 0; i < n; i++)
        at = next[at];
    out[get_global_id(0)] = at;
}

kernel void atomics_local(global uint *out, uint mask, int n)
{
    local uint bins[256];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < n; i++)
        atomic_add(&bins[(get_local_id(0) + i) & mask], get_local_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[get_local_id(0)];
}

// A private array that must live in memory. With STRIDE 0 all lanes use the same element.
kernel void private_array(global float *out, int step, int n)
{
    float cells[SIZE];
    for (int i = 0; i < SIZE; i++)
        cells[i] = i;
    for (int i = 0; i < n; i++)
        cells[(i * step + get_local_id(0) * STRIDE) % SIZE] += i;
    out[get_global_id(0)] = cells[step];
}

// SIZE live values, in a group so large that each work-item has 64 registers.
kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void spill(global float *out, float a, int n)
{
    float x[SIZE], sum = 0;
#pragma unroll
    for (int i = 0; i < SIZE; i++)
        x[i] = get_local_id(0) * a + i;
#pragma unroll 1
    for (int trip = 0; trip < n; trip++)
#pragma unroll
        for (int i = 0; i < SIZE; i++)
            x[i] = fma(x[i], a, x[(i + 5) % SIZE]);
#pragma unroll
    for (int i = 0; i < SIZE; i++)
        sum += x[i];
    out[get_global_id(0)] = sum;
}
