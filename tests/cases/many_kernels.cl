// Twenty short kernels, as a library of image and vector operations would hold them.
#define ID get_global_id(0)

kernel void fill(global float *y, float a) { y[ID] = a; }
kernel void copy(global float4 *y, global const float4 *x) { y[ID] = x[ID]; }
kernel void axpy(global float *y, global const float *x, float a) { y[ID] += a * x[ID]; }
kernel void divide(global float *y, global const float *x) { y[ID] /= x[ID]; }
kernel void magnitude(global float *y, global const float2 *x) { y[ID] = length(x[ID]); }
kernel void relu(global float *y) { y[ID] = fmax(y[ID], 0.0f); }
kernel void sigmoid(global float *y) { y[ID] = 1.0f / (1.0f + exp(-y[ID])); }
kernel void decibels(global float *y) { y[ID] = 10.0f * log10(y[ID]); }
kernel void window(global float *y, float step) { y[ID] *= 0.5f - 0.5f * cos(step * ID); }
kernel void blend(global float4 *y, global const float4 *x, float t) { y[ID] = mix(y[ID], x[ID], t); }
kernel void quantise(global uint *y, global const float *x) { y[ID] = (uint)clamp(x[ID] * 255.0f, 0.0f, 255.0f); }
kernel void gather(global float *y, global const float *x, global const int *at) { y[ID] = x[at[ID]]; }
kernel void scatter(global float *y, global const float *x, global const int *at) { y[at[ID] & 255] = x[ID]; }

kernel void threshold(global int *y, global const float *x, float level, int n) {
    if (ID < n) y[ID] = x[ID] > level;
}

kernel void hash(global uint *y) {
    uint h = y[ID];
    h = (h ^ h >> 16) * 0x45d9f3bu;
    y[ID] = h ^ h >> 16;
}

kernel void blur(global float *y, global const float *x) { y[ID] = (x[ID] + 2 * x[ID + 1] + x[ID + 2]) / 4; }

kernel void transpose(global float *y, global const float *x, int n) {
    y[get_global_id(1) + n * ID] = x[ID + n * get_global_id(1)];
}

kernel void horner(global float *y, constant float *c) {
    float sum = 0;
    for (int i = 0; i < 6; i++) sum = sum * y[ID] + c[i];
    y[ID] = sum;
}

kernel void row_sum(global float *y, global const float *x, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += x[i * get_global_size(0) + ID];
    y[ID] = sum;
}

kernel void reverse(global float *y, local float *tile) {
    tile[get_local_id(0)] = y[ID];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[ID] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
