kernel void rank(global int *out, global const float *keys, int n)
{
    float mine = keys[get_global_id(0)];
    int smaller = 0;
#if STAGED
    local float chunk[256];
    for (int base = 0; base < n; base += 256) {
        chunk[get_local_id(0)] = keys[base + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 256; j++)
            smaller += chunk[j] < mine;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#else
    for (int j = 0; j < n; j++)
        smaller += keys[j] < mine;
#endif
    out[get_global_id(0)] = smaller;
}

kernel void scan(global int *out, global const int *in)
{
    local int cells[2][256];
    int me = get_local_id(0), side = 0;
    cells[0][me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
#if SERIAL
    if (me == 0)
        for (int i = 1; i < 256; i++)
            cells[0][i] += cells[0][i - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    for (int gap = 1; gap < 256; gap *= 2) {
        cells[1 - side][me] = cells[side][me] + (me >= gap ? cells[side][me - gap] : 0);
        side = 1 - side;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
    out[get_global_id(0)] = cells[side][me];
}

// Each work-item keeps a row of 32 values in local memory, and weighs it several times over.
kernel void row_moments(global float *out, global const float *in, int passes)
{
    local float rows[128][32 + PAD];
    int me = get_local_id(0);
    for (int k = 0; k < 32; k++)
        rows[me][k] = in[k * get_global_size(0) + get_global_id(0)];
    float total = 0;
    for (int pass = 0; pass < passes; pass++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 32; k++)
            total = total * 0.5f + rows[(me + pass) % 128][k];
    }
    out[get_global_id(0)] = total;
}

// A tiled matrix product in which each work-item makes EACH rows of the result.
kernel void product(global float *c, global const float *a, global const float *b, int n)
{
    local float left[32][32], right[32][32];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_group_id(0) * 32 + lx, y = get_group_id(1) * 32 + ly;
    float sums[EACH] = {0};
    for (int base = 0; base < n; base += 32) {
        for (int w = 0; w < EACH; w++) {
            left[ly + w * 32 / EACH][lx] = a[(y + w * 32 / EACH) * n + base + lx];
            right[ly + w * 32 / EACH][lx] = b[(base + ly + w * 32 / EACH) * n + x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 32; k++)
            for (int w = 0; w < EACH; w++)
                sums[w] += left[ly + w * 32 / EACH][k] * right[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int w = 0; w < EACH; w++)
        c[(y + w * 32 / EACH) * n + x] = sums[w];
}

kernel void dilate(global float *out, global const float *in, int pitch)
{
    int x = get_global_id(0), y = get_global_id(1);
    float most = 0;
#if STAGED
    local float tile[20][20];
    int lx = get_local_id(0), ly = get_local_id(1);
    for (int j = ly; j < 20; j += 16)
        for (int i = lx; i < 20; i += 16)
            tile[j][i] = in[(y - ly + j) * pitch + x - lx + i];
    barrier(CLK_LOCAL_MEM_FENCE);
#define AT(dx, dy) tile[ly + dy][lx + dx]
#else
#define AT(dx, dy) in[(y + dy) * pitch + x + dx]
#endif
    for (int dy = 0; dy < 5; dy++)
        for (int dx = 0; dx < 5; dx++)
            most = fmax(most, AT(dx, dy));
    out[y * get_global_size(0) + x] = most;
}

// Each work-item adds up EACH products before the group's tree takes over.
kernel void inner_product(global float *out, global const float *a, global const float *b)
{
    local float part[128];
    int me = get_local_id(0);
    float sum = 0;
    for (int k = 0; k < EACH; k++) {
        int at = (get_group_id(0) * EACH + k) * 128 + me;
        sum += a[at] * b[at];
    }
    part[me] = sum;
    for (int live = 64; live > 0; live >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < live)
            part[me] += part[me + live];
    }
    if (me == 0)
        out[get_group_id(0)] = part[0];
}
