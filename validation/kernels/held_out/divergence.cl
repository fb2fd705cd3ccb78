// Three kinds of work, dealt out by work-item or by work-group.
kernel void three_kinds(global float *out, int n)
{
    int kind = (BY_GROUP ? get_group_id(0) : get_global_id(0)) % 3;
    float v = 0.3f + get_local_id(0) * 0.001f;
    if (kind == 0)
        for (int i = 0; i < n; i++)
            v = 3.2f * v * (1 - v);
    else if (kind == 1)
        for (int i = 0; i < n; i++)
            v = native_cos(v);
    else
        for (int i = 0; i < n; i++)
            v = (v * v + 0.2f) * 0.7f + fabs(v - 0.5f) * 0.1f;
    out[get_global_id(0)] = v;
}

// Updates the red cells of a chessboard: half of all work-items idle, or only as many are launched as there are cells.
kernel void red_cells(global float *out, global const float *in, int width, int rounds)
{
    int y = get_global_id(1), x = PACKED ? 2 * get_global_id(0) + (y & 1) : get_global_id(0);
    if (!PACKED && (x + y) & 1)
        return;
    float target = in[y * width + x], v = 1;
    for (int i = 0; i < rounds; i++)
        v = v * (1.5f - 0.5f * target * v * v);
    out[y * width + x] = v;
}

kernel void gradient(global float *out, global const float *in, int n)
{
    int i = get_global_id(0);
#if BRANCH
    if (i == 0)
        out[i] = in[1] - in[0];
    else if (i == n - 1)
        out[i] = in[i] - in[i - 1];
    else
        out[i] = in[i + 1] - in[i - 1];
#else
    out[i] = in[min(i + 1, n - 1)] - in[max(i - 1, 0)];
#endif
}

// Pairs within a work-group: each once, so that trips differ by lane, or each twice.
kernel void pair_energy(global float *out, global const float *x)
{
    int me = get_local_id(0), first = get_group_id(0) * 256;
    float mine = x[first + me], total = 0;
    for (int j = 0; j < (TRIANGLE ? me : 256); j++) {
        float d = mine - x[first + j];
        total += native_rsqrt(d * d + 0.1f);
    }
    out[first + me] = total;
}

// A gain that the whole group needs is worked out by every work-item, or by one while the others wait.
kernel void shared_gain(global float *out, global const float *in, int n)
{
    local float shared;
    float gain = 1;
    if (!LEADER || get_local_id(0) == 0) {
        float seed = get_group_id(0) * 1e-5f;
        for (int i = 0; i < n; i++)
            gain = gain * 0.9f + seed * gain * gain * 0.01f + 0.1f;
    }
#if LEADER
    if (get_local_id(0) == 0)
        shared = gain;
    barrier(CLK_LOCAL_MEM_FENCE);
    gain = shared;
#endif
    out[get_global_id(0)] = in[get_global_id(0)] * gain;
}
