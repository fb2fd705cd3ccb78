kernel void cipher(global uint2 *blocks, global const uint2 *plain, uint k0, uint k1)
{
    uint2 v = plain[get_global_id(0)];
    uint sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        sum += 0x9e3779b9u;
        v.x += ((v.y << 4) + k0) ^ (v.y + sum) ^ ((v.y >> 5) + k1);
        v.y += ((v.x << 4) + k1) ^ (v.x + sum) ^ ((v.x >> 5) + k0);
    }
    blocks[get_global_id(0)] = v;
}

// The nearest of k centres, with or without a needless square root.
kernel void assign(global int *label, global const float2 *points, global const float2 *centres, int k)
{
    float2 p = points[get_global_id(0)];
    float nearest = INFINITY;
    int best = 0;
    for (int c = 0; c < k; c++) {
        float2 d = p - centres[c];
        float far = d.x * d.x + d.y * d.y;
#if ROOT
        far = sqrt(far);
#endif
        if (far < nearest) {
            nearest = far;
            best = c;
        }
    }
    label[get_global_id(0)] = best;
}

kernel void diffuse_point(global float *out, float h, int steps)
{
    float u = get_global_id(0) * 1e-6f, v = 1, inverse = 1 / h;
    for (int t = 0; t < steps; t++) {
#if RECIPROCAL
        u += (v - u) * inverse;
        v += (0.3f + t - v) * inverse;
#else
        u += (v - u) / h;
        v += (0.3f + t - v) / h;
#endif
    }
    out[get_global_id(0)] = u;
}

kernel void checksum(global uint *out, global const uint *words, int n)
{
    uint crc = ~0u;
    for (int i = 0; i < n; i++) {
        crc ^= words[i * get_global_size(0) + get_global_id(0)];
#if BITWISE
        for (int bit = 0; bit < 32; bit++)
            crc = crc >> 1 ^ (0xedb88320u & -(crc & 1));
#else
        crc = rotate(crc * 0xcc9e2d51u, 15u) * 0x1b873593u;
#endif
    }
    out[get_global_id(0)] = crc;
}

kernel void lorenz(global float4 *state, float dt, int steps)
{
    float x = 1 + get_global_id(0) * 1e-6f, y = 1, z = 1;
    for (int t = 0; t < steps; t++) {
#if MAD
        float dx = 10 * (y - x), dy = mad(x, 28 - z, -y), dz = mad(x, y, -2.667f * z);
        x = mad(dt, dx, x), y = mad(dt, dy, y), z = mad(dt, dz, z);
#else
        float dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 2.667f * z;
        x += dt * dx, y += dt * dy, z += dt * dz;
#endif
    }
    state[get_global_id(0)] = (float4)(x, y, z, 0);
}

kernel void xorshift(global uint *out, int n)
{
    WORD s = get_global_id(0) + 88172645;
    uint total = 0;
    for (int i = 0; i < n; i++) {
        s ^= s << 13;
        s ^= s >> 7;
        s ^= s << 17;
        total += (uint)s >> 8;
    }
    out[get_global_id(0)] = total;
}
