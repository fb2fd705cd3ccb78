kernel void multiply(global float *c, global const float *a, global const float *b, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

kernel void multiply_tiled(global float *c, global const float *a, global const float *b, int n)
{
    local float ta[TILE][TILE], tb[TILE][TILE];
    int x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);
    float sum = 0;
    for (int base = 0; base < n; base += TILE) {
        ta[ly][lx] = a[y * n + base + lx];
        tb[ly][lx] = b[(base + ly) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += ta[ly][k] * tb[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[y * n + x] = sum;
}

kernel void transpose_tiled(global float *out, global const float *in, int n)
{
    local float tile[32][32 + PAD];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_group_id(0) * 32, y = get_group_id(1) * 32;
    for (int k = 0; k < 32; k += 8)
        tile[ly + k][lx] = in[(y + ly + k) * n + x + lx];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 32; k += 8)
        out[(x + ly + k) * n + y + lx] = tile[lx][ly + k];
}

kernel void reduce(global float *out, global const float *in)
{
    local float part[256];
    int me = get_local_id(0);
    part[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
#if INTERLEAVED
    for (int step = 1; step < 256; step *= 2) {
        if (me % (2 * step) == 0)
#else
    for (int step = 128; step > 0; step /= 2) {
        if (me < step)
#endif
            part[me] += part[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0)
        out[get_group_id(0)] = part[0];
}

kernel void smooth(global float *out, global const float *in)
{
    int i = get_global_id(0);
    float sum = 0;
#if STAGED
    local float line[256 + TAPS];
    int me = get_local_id(0);
    line[me] = in[i];
    if (me < TAPS)
        line[256 + me] = in[i + 256];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int t = 0; t < TAPS; t++)
        sum += line[me + t];
#else
    for (int t = 0; t < TAPS; t++)
        sum += in[i + t];
#endif
    out[i] = sum;
}
