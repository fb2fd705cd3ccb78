// Reorders a batch of planes into interleaved channels. The shape is known at compile time where FIXED is 1.
kernel void interleave(global float *out, global const float *in, uint channels, uint width, uint height)
{
#if FIXED
    channels = 4, width = 256, height = 256;
#endif
    uint i = get_global_id(0), c = i % channels, x = i / channels % width;
    uint y = i / (channels * width) % height, image = i / (channels * width * height);
    out[i] = in[((image * channels + c) * height + y) * width + x];
}

kernel void modular_power(global uint *out, uint exponent, uint modulus)
{
#if FIXED
    modulus = 998244353;
#endif
    ulong base = get_global_id(0) + 2, result = 1;
    for (int bit = 0; bit < 30; bit++) {
        if (exponent >> bit & 1)
            result = result * base % modulus;
        base = base * base % modulus;
    }
    out[get_global_id(0)] = result;
}

// The bucket of each of n keys: by remainder, or by the high half of a product.
kernel void buckets(global uint *out, uint size, int n)
{
    uint key = get_global_id(0), total = 0;
    for (int i = 0; i < n; i++) {
        key = (key ^ key >> 15) * 0x2c1b3c6du + i;
        total += MULTIPLY ? mul_hi(key, size) : key % size;
    }
    out[get_global_id(0)] = total;
}

kernel void adler(global uint *out, global const uint *data, int n)
{
    uint a = 1, b = 0;
    for (int i = 0; i < n; i++) {
        a += data[i * get_global_size(0) + get_global_id(0)];
        b += a;
#if !DEFERRED
        a %= 65521;
        b %= 65521;
#endif
    }
    out[get_global_id(0)] = b % 65521 << 16 | a % 65521;
}

kernel void harmonic_floor(global int *out, int n)
{
    int value = get_global_id(0) + 5000, total = 0;
    for (int d = 1; d <= n; d++)
        total += IN_FLOAT ? (int)native_divide((float)value, (float)d) : value / d;
    out[get_global_id(0)] = total;
}
