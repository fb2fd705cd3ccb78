// Sums of columns. SKIP leaves terms out, as does a STEP that does not divide n, and FENCE=0 races.
kernel void sums(global float *out, global const float *in, int n) {
    local float staged[256];
    int row = get_global_id(0), lane = get_local_id(0);
    float sum = 0;
    for (int i = 0; i < n / STEP / (1 + SKIP); i++)
        for (int s = 0; s < STEP; s++) sum += in[(i * STEP + s) * get_global_size(0) + row];
    staged[lane] = sum;
#if FENCE
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[row] = staged[lane ^ 1];
}
