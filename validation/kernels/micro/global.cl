// Global memory: bandwidth by level, strides, latency and atomics.

kernel void copy(global T *out, global const T *in)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void fill(global T *out, float value)
{
    out[get_global_id(0)] = (T)(value);
}

// Reads STREAMS values that lie far apart, and almost never writes.
kernel void read(global T *out, global const T *in)
{
    T sum = 0;
#pragma unroll
    for (int i = 0; i < STREAMS; i++)
        sum += in[get_global_id(0) + i * get_global_size(0)];
    if (length(sum) == 12345.0f)
        out[0] = sum;
}

// The local argument only takes up room, to hold the occupancy down.
kernel void copy_beside_ballast(global T *out, global const T *in, local float *ballast)
{
    if (get_global_size(0) == 1)
        out[0] = ballast[get_local_id(0)];
    out[get_global_id(0)] = in[get_global_id(0)];
}

kernel void copy_in_loop(global T *restrict out, global const T *restrict in, int n)
{
#pragma unroll 1
    for (int i = 0; i < n; i++)
        out[get_global_id(0) + i * get_global_size(0)] = in[get_global_id(0) + i * get_global_size(0)];
}

kernel void strided_read(global float *out, global const float *in, int stride)
{
    out[get_global_id(0)] = in[get_global_id(0) * stride];
}

kernel void strided_write(global float *out, global const float *in, int stride)
{
    out[get_global_id(0) * stride] = in[get_global_id(0)];
}

// Each work-item reads a run of n neighbours: strided across lanes, yet every byte is used.
kernel void read_runs(global float *out, global const float *in, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[get_global_id(0) * n + i];
    out[get_global_id(0)] = sum;
}

kernel void write_runs(global float *out, int n)
{
    for (int i = 0; i < n; i++)
        out[get_global_id(0) * n + i] = i;
}

// Every work-group reads the same n * 256 * stride values, so they come from a cache.
kernel void reread(global T *out, global const T *in, int stride, int n, int passes)
{
    T sum = 0;
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++)
#pragma unroll 8
        for (int i = 0; i < n; i++)
            sum += in[(i * 256 + get_local_id(0)) * stride + (pass & 1) * 32];
    out[get_global_id(0)] = sum;
}

kernel void gather(global float *out, global const float *in, global const uint *index, uint mask)
{
    out[get_global_id(0)] = in[index[get_global_id(0)] & mask];
}

kernel void scatter(global float *out, global const uint *index, uint mask)
{
    out[index[get_global_id(0)] & mask] = 1;
}

kernel void chase(global uint *out, global const uint *next, int n)
{
    uint at = out[0];
    for (int i = 0; i < n; i++)
        at = next[at];
    out[0] = at;
}

kernel void atomics(global uint *out, uint mask, uint stride)
{
    atomic_add(&out[(get_global_id(0) & mask) * stride], get_local_id(0));
}

kernel void read_constant(global float *out, constant float *table, int stride, int n)
{
    float sum = 0;
#pragma unroll 8
    for (int i = 0; i < n; i++)
        sum += table[get_local_id(0) % 32 * stride + i];
    out[get_global_id(0)] = sum;
}
