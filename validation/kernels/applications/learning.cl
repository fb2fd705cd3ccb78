float group_sum(float value, local float *room)
{
    int me = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    room[me] = value;
    for (int live = get_local_size(0) / 2; live > 0; live /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < live)
            room[me] += room[me + live];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return room[0];
}

kernel void softmax_by_item(global float *out, global const float *in, int n)
{
    int row = get_global_id(0) * n;
    float total = 0;
    for (int i = 0; i < n; i++)
        total += exp(in[row + i]);
    for (int i = 0; i < n; i++)
        out[row + i] = exp(in[row + i]) / total;
}

kernel void softmax_by_group(global float *out, global const float *in, int n)
{
    local float room[1024];
    int row = get_group_id(0) * n;
    float total = 0;
    for (int i = get_local_id(0); i < n; i += get_local_size(0))
        total += exp(in[row + i]);
    total = group_sum(total, room);
    for (int i = get_local_id(0); i < n; i += get_local_size(0))
        out[row + i] = exp(in[row + i]) / total;
}

kernel void normalise(global float *out, global const float *in, int n)
{
    local float room[1024];
    int row = get_group_id(0) * n;
    float sum = 0, squares = 0;
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) {
        sum += in[row + i];
        squares += in[row + i] * in[row + i];
    }
    float mean = group_sum(sum, room) / n, scale = rsqrt(group_sum(squares, room) / n - mean * mean);
    for (int i = get_local_id(0); i < n; i += get_local_size(0))
        out[row + i] = (in[row + i] - mean) * scale;
}

// A 3 x 3 convolution layer, in which each work-item makes EACH output channels.
kernel void layer(global float *out, global const float *in, global const float *weights, int channels, int side)
{
    int x = get_global_id(0), y = get_global_id(1), first = get_global_id(2) * EACH, pitch = side + 2;
    float sums[EACH] = {0};
    for (int c = 0; c < channels; c++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++) {
                float v = in[(c * pitch + y + j) * pitch + x + i];
                for (int k = 0; k < EACH; k++)
                    sums[k] += v * weights[((first + k) * channels + c) * 9 + j * 3 + i];
            }
    for (int k = 0; k < EACH; k++)
        out[((first + k) * side + y) * side + x] = fmax(sums[k], 0.0f);
}

// A matrix product in which each work-item makes a BLOCK x BLOCK patch.
kernel void blocked_product(global float *c, global const float *a, global const float *b, int n)
{
    local float ta[16][16 * BLOCK + 1], tb[16][16 * BLOCK];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_group_id(0) * 16 * BLOCK, y = get_group_id(1) * 16 * BLOCK;
    float sums[BLOCK][BLOCK] = {{0}};
    for (int base = 0; base < n; base += 16) {
        for (int w = 0; w < BLOCK; w++) {
            ta[lx][ly + 16 * w] = a[(y + ly + 16 * w) * n + base + lx];
            tb[ly][lx + 16 * w] = b[(base + ly) * n + x + lx + 16 * w];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
#pragma unroll
            for (int j = 0; j < BLOCK; j++)
#pragma unroll
                for (int i = 0; i < BLOCK; i++)
                    sums[j][i] += ta[k][ly + 16 * j] * tb[k][lx + 16 * i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int j = 0; j < BLOCK; j++)
#pragma unroll
        for (int i = 0; i < BLOCK; i++)
            c[(y + ly + 16 * j) * n + x + lx + 16 * i] = sums[j][i];
}

kernel void embed(global float *out, global const float *table, global const int *tokens, int width)
{
#if BY_ELEMENT
    int i = get_global_id(0);
    out[i] = table[tokens[i / width] * width + i % width];
#else
    for (int k = 0; k < width; k++)
        out[get_global_id(0) * width + k] = table[tokens[get_global_id(0)] * width + k];
#endif
}

kernel void gelu(global float *out, global const float *in)
{
    float x = in[get_global_id(0)];
#if EXACT
    out[get_global_id(0)] = 0.5f * x * erfc(-0.70710678f * x);
#else
    out[get_global_id(0)] = 0.5f * x * (1 + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
#endif
}

kernel void pool(global float *out, global const float *in, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    float most = -INFINITY;
    for (int j = 0; j < WINDOW; j++)
        for (int i = 0; i < WINDOW; i++)
            most = fmax(most, in[(y * WINDOW + j) * width + x * WINDOW + i]);
    out[y * get_global_size(0) + x] = most;
}
