// The modulus is an argument, or a constant where MODULUS is defined.
kernel void lehmer(global uint *out, uint modulus, int n)
{
#ifdef MODULUS
    modulus = MODULUS;
#endif
    T x = get_global_id(0) % 60000 + 1;
    for (int i = 0; i < n; i++)
        x = (x * 17364 + i) % modulus;
    out[get_global_id(0)] = x;
}

kernel void flip_flat(global float *out, global const float *in, int width)
{
    int i = get_global_id(0), x = i % width, y = i / width;
    out[y * width + x] = in[y * width + width - 1 - x];
}

kernel void flip_grid(global float *out, global const float *in, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = in[y * width + width - 1 - x];
}

kernel void ring_filter(global float *out, global const float *ring, int size, int taps)
{
    float sum = 0;
    for (int t = 0; t < taps; t++) {
        int at = get_global_id(0) + t * 33;
#if MASK
        sum += ring[at & (size - 1)];
#else
        sum += ring[at % size];
#endif
    }
    out[get_global_id(0)] = sum;
}

kernel void count_divisors(global uint *out, int limit)
{
    T value = get_global_id(0) + 1000003;
    uint count = 0;
    for (T d = 2; d < limit; d++)
        count += value % d == 0;
    out[get_global_id(0)] = count;
}

kernel void digit_sums(global uint *out, uint base)
{
#ifdef BASE
    base = BASE;
#endif
    uint total = 0;
    for (uint k = 0; k < 16; k++) {
        uint v = (get_global_id(0) + k) * 2654435761u;
        for (int digit = 0; digit < 10; digit++) {
            total += v % base;
            v /= base;
        }
    }
    out[get_global_id(0)] = total;
}
