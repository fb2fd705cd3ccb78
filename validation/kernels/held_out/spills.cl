#define GROUP_SIZE __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// Each work-item sums the outer products of its vectors in SIDE x SIDE accumulators.
kernel GROUP_SIZE void covariance(global float *out, global const float *in, int n)
{
    float sums[SIDE][SIDE] = {{0}}, total = 0;
    for (int t = 0; t < n; t++) {
        float u[SIDE], mine = in[get_global_id(0)] + t;
#pragma unroll
        for (int i = 0; i < SIDE; i++)
            u[i] = in[t * SIDE + i];
#pragma unroll
        for (int i = 0; i < SIDE; i++)
#pragma unroll
            for (int j = 0; j < SIDE; j++)
                sums[i][j] += u[i] * (u[j] + mine);
    }
#pragma unroll
    for (int i = 0; i < SIDE; i++)
#pragma unroll
        for (int j = 0; j < SIDE; j++)
            total = total * 0.9f + sums[i][j];
    out[get_global_id(0)] = total;
}

// Prices an option on a binomial tree, whose leaves fit in registers only if the loops are unrolled.
kernel GROUP_SIZE void binomial(global float *out, global const float *spot, float up)
{
    float value[33], price = spot[get_global_id(0)];
#pragma unroll UNROLL
    for (int i = 0; i <= 32; i++) {
        value[i] = fmax(price - 1, 0.0f);
        price *= up;
    }
#pragma unroll UNROLL
    for (int level = 32; level > 0; level--)
#pragma unroll UNROLL
        for (int i = 0; i < level; i++)
            value[i] = 0.49f * value[i] + 0.5f * value[i + 1];
    out[get_global_id(0)] = value[0];
}

// The message schedule of a hash: all 80 words in an array, or a window of 16 that is unrolled into registers.
kernel GROUP_SIZE void schedule(global uint *out, global const uint *in)
{
    uint w[WORDS], digest = 0;
#pragma unroll
    for (int i = 0; i < 16; i++)
        w[i] = in[i] + get_global_id(0);
#pragma unroll UNROLL
    for (int i = 16; i < 80; i++) {
        w[i % WORDS] = rotate(w[(i - 3) % WORDS] ^ w[(i - 8) % WORDS] ^ w[(i - 14) % WORDS] ^ w[(i - 16) % WORDS], 1u);
        digest = rotate(digest, 5u) + w[i % WORDS];
    }
    out[get_global_id(0)] = digest;
}

// A cascade of second-order filters, each with two words of state.
kernel GROUP_SIZE void cascade(global float *out, global const float *in, float a, float b, int n)
{
    float s1[STAGES] = {0}, s2[STAGES] = {0}, total = 0;
    for (int t = 0; t < n; t++) {
        float x = in[t * get_global_size(0) + get_global_id(0)];
#pragma unroll
        for (int k = 0; k < STAGES; k++) {
            float y = x * b + s1[k];
            s1[k] = s2[k] - a * y;
            s2[k] = x * a - 0.1f * y;
            x = y;
        }
        total += x;
    }
    out[get_global_id(0)] = total;
}
