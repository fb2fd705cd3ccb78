// Kernels with one avoidable cost each, for the fixes that the exercises of tests/cases/tuning do not call for.

kernel void columns(global const float *in, global float *out, int rounds) {
    local float s[512];
    int l = get_local_id(0);
    float total = 0;
    for (int r = 0; r < rounds; r++) {
        s[2 * l] = in[2 * get_global_id(0)] + r;
        s[2 * l + 1] = in[2 * get_global_id(0) + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 16; i++) total += s[(l % 32) * 16 + i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = total;
}

kernel void forces(int n, global const float4 *bodies, global float *force) {
    int i = get_global_id(0);
    for (int j = 0; j < n; j++) {
        float4 d = bodies[j] - bodies[i];
        force[3 * i] += d.x * d.w;
        force[3 * i + 1] += d.y * d.w;
        force[3 * i + 2] += d.z * d.w;
    }
}

kernel void wave(global const float *in, global float *out) {
    float x = in[get_global_id(0)];
    for (int i = 0; i < 16; i++) x = 0.5 * sin(M_PI * x) + exp(-0.25 * x) / 3.0;
    out[get_global_id(0)] = x;
}

kernel void labels(int n, global const int *label, global int *count) {
    int i = get_global_id(0);
    if (i >= n) return;
    for (; i < n; i += get_global_size(0)) atomic_add(count + label[i], 2);
}

kernel void polynomial(global const float *in, global float *out, int terms) {
    float c[16];
    int id = get_global_id(0);
    for (int i = 0; i < terms; i++) c[i] = in[id] + i;
    for (int r = 0; r < 32; r++)
        for (int i = 1; i < terms; i++) c[i] = c[i] * 0.5f + c[i - 1] * 0.25f;
    out[id] = c[terms - 1];
}

kernel void window(global const float *in, global float *out, int n) {
    float w[12] = {0};
    int id = get_global_id(0);
    float sum = 0;
    for (int t = 0; t < n; t++) {
        #pragma unroll 1
        for (int i = 11; i > 0; i--) sum += (w[i] = w[i - 1]) * i;
        w[0] = in[id] + t;
    }
    out[id] = sum;
}

__attribute__((noinline)) float mix2(float a, float b) { return a * 0.75f + b * 0.25f; }

kernel void calls(global const float *in, global float *out, int n) {
    float x = in[get_global_id(0)], y = 1;
    for (int i = 0; i < n; i++) y = mix2(y, x);
    out[get_global_id(0)] = y;
}

kernel void digits(global const uint *in, global uint *out, const uint base) {
    uint x = in[get_global_id(0)], sum = 0;
    for (int i = 0; i < 32; i++) {
        sum += x % base;
        x = x / base + sum * 2654435761u;
    }
    out[get_global_id(0)] = sum;
}

kernel void scale(global const float *in, global float *out) { out[get_global_id(0)] = 2 * in[get_global_id(0)]; }

kernel void orbit(global const float *in, global float *out, int n) {
    float a = in[get_global_id(0)], b = a + 1, c = a + 2, d = a + 3;
    for (int i = 0; i < n; i++) {
        a = a * 0.5f + b * 0.25f;
        b = b * 0.5f + c * 0.25f;
        c = c * 0.5f + d * 0.25f;
        d = d * 0.5f + 1;
    }
    out[get_global_id(0)] = a + b + c + d;
}

kernel void tones(global const float *in, global float *out) {
    float x = in[get_global_id(0)], sum = 0;
    for (int i = 1; i <= 32; i++) sum += cos(x * i * 0.05f);
    out[get_global_id(0)] = sum;
}

#define TAPS 96
kernel void taps(global const float4 *in, global float4 *out, int n) {
    int id = get_global_id(0);
    float4 v[TAPS], sum = 0;
    #pragma unroll
    for (int i = 0; i < TAPS; i++) v[i] = in[id + i * n];
    #pragma unroll
    for (int i = 0; i < TAPS; i++) sum += v[i];
    #pragma unroll
    for (int i = 0; i < TAPS; i++) sum += in[id + i * n] * sum.yzwx * 1e-3f;
    out[id] = sum;
}
