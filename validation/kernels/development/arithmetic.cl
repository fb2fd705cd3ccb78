// A polynomial by Horner's rule, or with every power built afresh.
kernel void polynomial(global float *y, global const float *x, constant float *c)
{
    float v = x[get_global_id(0)], sum = 0;
#if HORNER
#pragma unroll
    for (int i = DEGREE; i >= 0; i--)
        sum = sum * v + c[i];
#else
#pragma unroll
    for (int i = 0; i <= DEGREE; i++) {
        float term = c[i];
#pragma unroll
        for (int k = 0; k < i; k++)
            term *= v;
        sum += term;
    }
#endif
    y[get_global_id(0)] = sum;
}

kernel void nbody(global float4 *force, global const float4 *body, int n)
{
    float4 me = body[get_global_id(0)], sum = 0;
    for (int j = 0; j < n; j++) {
        float4 other = body[j];
        float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
        float r2 = dx * dx + dy * dy + dz * dz + 0.01f;
#if RSQRT
        float inverse = native_rsqrt(r2), s = other.w * inverse * inverse * inverse;
#else
        float s = other.w / (r2 * sqrt(r2));
#endif
        sum.x += dx * s;
        sum.y += dy * s;
        sum.z += dz * s;
    }
    force[get_global_id(0)] = sum;
}

// Counts the points of a random walk that fall in a circle, with a cheap or a better generator.
kernel void monte_carlo(global uint *hits, int n)
{
    uint state = get_global_id(0) * 2654435761u + 1, count = 0;
    for (int i = 0; i < n; i++) {
#if MIX
        state += 0x9e3779b9u;
        uint bits = (state ^ state >> 16) * 0x85ebca6bu;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
        bits ^= bits >> 16;
#else
        uint bits = state = state * 1664525u + 1013904223u;
#endif
        uint x = bits >> 17, y = bits & 0x7fff;
        count += x * x + y * y < 1u << 30;
    }
    hits[get_global_id(0)] = count;
}

kernel void hamming(global uint *best, global const uint *codes, int n)
{
    uint mine = codes[get_global_id(0)], nearest = 32;
    for (int j = 0; j < n; j++) {
        uint v = mine ^ codes[j] ^ 1;
#if BUILTIN
        v = popcount(v);
#else
        uint total = 0;
        for (int shift = 0; shift < 32; shift += 4)
            total += (uint)(0x4332322132212110ul >> (v >> shift & 15) * 4) & 15;
        v = total;
#endif
        nearest = min(nearest, v);
    }
    best[get_global_id(0)] = nearest;
}

kernel void integrate(global float *position, float dt, int steps)
{
    float x = get_global_id(0) * 1e-6f, v = 0;
#pragma unroll UNROLL
    for (int i = 0; i < steps; i++) {
        v -= x * dt;
        x += v * dt;
    }
    position[get_global_id(0)] = x;
}

kernel void kahan(global float *sums, global const float *values, int n)
{
    float sum = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        float v = values[i * get_global_size(0) + get_global_id(0)];
#if COMPENSATE
        float y = v - lost, t = sum + y;
        lost = (t - sum) - y;
        sum = t;
#else
        sum += v;
#endif
    }
    sums[get_global_id(0)] = sum;
}
