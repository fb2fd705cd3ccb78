#if NATIVE
#define F(name) native_##name
#else
#define F(name) name
#endif

// The sum of the distances from each place to n others on a sphere.
kernel void haversine(global float *out, global const float2 *places, int n)
{
    float2 p = places[get_global_id(0)];
    float total = 0;
    for (int j = 0; j < n; j++) {
        float2 q = places[j];
        float a = F(sin)((p.x - q.x) / 2), b = F(sin)((p.y - q.y) / 2);
        total += F(sqrt)(a * a + F(cos)(p.x) * F(cos)(q.x) * b * b);
    }
    out[get_global_id(0)] = total;
}

kernel void sigmoid(global float4 *out, global const float4 *in)
{
    out[get_global_id(0)] = 1 / (1 + F(exp)(-in[get_global_id(0)]));
}

kernel void gaussian_walk(global float *out, int steps)
{
    uint state = get_global_id(0) * 747796405u + 1;
    float position = 0;
    for (int t = 0; t < steps; t++) {
        state = state * 1103515245u + 12345;
        float u = ((state >> 8) + 1) * 0x1p-24f;
        state = state * 1103515245u + 12345;
        position += F(sqrt)(-2 * F(log)(u)) * F(cos)((state >> 8) * 3.7450704e-7f);
    }
    out[get_global_id(0)] = position;
}

kernel void bilateral(global float *out, global const float *in, int pitch, float falloff)
{
    int at = (get_global_id(1) + 3) * pitch + get_global_id(0) + 3;
    float centre = in[at], sum = 0, weights = 0;
    for (int dy = -3; dy <= 3; dy++)
        for (int dx = -3; dx <= 3; dx++) {
            float v = in[at + dy * pitch + dx];
            float w = F(exp)(-falloff * (v - centre) * (v - centre) - 0.1f * (dx * dx + dy * dy));
            sum += w * v;
            weights += w;
        }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum / weights;
}

kernel void highlights(global float *out, global const float *facing, int lights)
{
    float f = facing[get_global_id(0)], total = 0;
    for (int i = 0; i < lights; i++) {
        float c = f * (1 - i * 0.001f);
#if SQUARING
        c *= c, c *= c, c *= c, c *= c;
        total += c;
#else
        total += powr(c, 16.0f);
#endif
    }
    out[get_global_id(0)] = total;
}

// A sum of harmonics: a sine for each, or a rotation from one to the next.
kernel void sawtooth(global float *out, int harmonics)
{
    float phase = get_global_id(0) * 1e-6f, total = 0, c = cos(phase), s = sin(phase), re = 1, im = 0, gain = 1;
    for (int k = 1; k <= harmonics; k++) {
#if ROTATE
        float next = re * c - im * s;
        im = re * s + im * c;
        re = next;
#else
        im = sin(k * phase);
#endif
        total += gain * im;
        gain *= 0.99f;
    }
    out[get_global_id(0)] = total;
}
