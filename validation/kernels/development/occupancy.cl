kernel void add(global float *c, global const float *a, global const float *b, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        c[i] = a[i] + b[i];
}

// Reverses each group's values through a local buffer, which may be far larger than it need be.
kernel void reverse(global float *out, global const float *in, local float *room, int rounds)
{
    int me = get_local_id(0);
    room[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float x = room[get_local_size(0) - 1 - me], y = 1, z = 2, w = 3;
    for (int i = 0; i < rounds; i++) {
        x = x * 0.5f + 0.1f;
        y = y * 0.5f + x;
        z = z * 0.25f + y;
        w = w * 0.125f + z;
    }
    out[get_global_id(0)] = x + w;
}

kernel void power_sum(global float *out, float step, int n)
{
    float sums[CHAINS] = {0}, total = 0;
    for (int i = 0; i < n; i += CHAINS)
#pragma unroll
        for (int k = 0; k < CHAINS; k++)
            sums[k] = sums[k] * step + (get_global_id(0) + k);
    for (int k = 0; k < CHAINS; k++)
        total += sums[k];
    out[get_global_id(0)] = total;
}
