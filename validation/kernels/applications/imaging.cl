kernel void sobel(global uchar *out, global const uchar *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1)
        return;
    global const uchar *p = in + y * width + x;
    int gx = p[1 - width] + 2 * p[1] + p[1 + width] - p[-1 - width] - 2 * p[-1] - p[width - 1];
    int gy = p[width - 1] + 2 * p[width] + p[width + 1] - p[-1 - width] - 2 * p[-width] - p[1 - width];
#if EUCLIDEAN
    out[y * width + x] = convert_uchar_sat(hypot((float)gx, (float)gy));
#else
    out[y * width + x] = min(abs(gx) + abs(gy), 255u);
#endif
}

// The radius is an argument, or a constant where RADIUS is defined.
kernel void convolve(global float *out, global const float *in, constant float *mask, int radius, int width, int height)
{
#ifdef RADIUS
    radius = RADIUS;
#endif
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++) {
            float v = in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)];
            sum += v * mask[(j + radius) * (2 * radius + 1) + i + radius];
        }
    out[y * width + x] = sum;
}

kernel void turn(global float *out, global const float *in, int side, float c, float s)
{
    float dx = (int)get_global_id(0) - side / 2, dy = (int)get_global_id(1) - side / 2;
    float u = c * dx - s * dy + side / 2, v = s * dx + c * dy + side / 2, value = 0;
    int x = floor(u), y = floor(v);
    if (x >= 0 && y >= 0 && x < side - 1 && y < side - 1) {
        global const float *p = in + y * side + x;
        value = mix(mix(p[0], p[1], u - x), mix(p[side], p[side + 1], u - x), v - y);
    }
    out[get_global_id(1) * side + get_global_id(0)] = value;
}

kernel void histogram(global uint *bins, global const uchar *pixels, int n)
{
#if PRIVATISED
    local uint mine[256];
    mine[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&mine[pixels[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[get_local_id(0)], mine[get_local_id(0)]);
#else
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&bins[pixels[i]]);
#endif
}

kernel void median(global float *out, global const float *in, int pitch)
{
    int at = get_global_id(1) * pitch + get_global_id(0);
    float v[SIDE * SIDE];
#pragma unroll
    for (int k = 0; k < SIDE * SIDE; k++)
        v[k] = in[at + k / SIDE * pitch + k % SIDE];
#pragma unroll
    for (int i = 0; i <= SIDE * SIDE / 2; i++)
#pragma unroll
        for (int j = i + 1; j < SIDE * SIDE; j++) {
            float low = fmin(v[i], v[j]);
            v[j] = fmax(v[i], v[j]);
            v[i] = low;
        }
    out[at] = v[SIDE * SIDE / 2];
}

// The disparity with the least sum of absolute differences over a 5 x 5 window.
kernel void stereo(global int *out, global const float *left, global const float *right, int pitch, int range)
{
    int at = get_global_id(1) * pitch + get_global_id(0), best = 0;
    float least = INFINITY;
    for (int d = 0; d < range; d++) {
        float cost = 0;
#pragma unroll UNROLL
        for (int j = 0; j < 5; j++)
            for (int i = 0; i < 5; i++)
                cost += fabs(left[at + j * pitch + i] - right[at + j * pitch + i + d]);
        if (cost < least)
            least = cost, best = d;
    }
    out[at] = best;
}

kernel void cosine_transform(global float *out, global const float *in, constant float *basis, int width)
{
    local float block[8][8], half_done[8][8];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * width + get_global_id(0);
#if TABLE
#define BASIS(u, k) basis[(u) * 8 + (k)]
#else
#define BASIS(u, k) native_cos((2 * (k) + 1) * (u) * 0.19634954f)
#endif
    block[y][x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++)
        sum += block[y][k] * BASIS(x, k);
    half_done[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++)
        sum += half_done[k][x] * BASIS(y, k);
    out[at] = sum;
}

kernel void look_up(global float *out, global const uchar *in, SPACE float *table)
{
    out[get_global_id(0)] = table[in[get_global_id(0)]];
}

kernel void back_project(global float *out, global const float *sinogram, global const float2 *turns, int angles)
{
    float x = get_global_id(0) - 512.0f, y = get_global_id(1) - 512.0f, sum = 0;
    for (int a = 0; a < angles; a++) {
#if TABLE
        float2 turn = turns[a];
#else
        float2 turn = (float2)(cos(a * 0.01f), sin(a * 0.01f));
#endif
        float t = x * turn.x + y * turn.y + 1024;
        int cell = t;
        sum += mix(sinogram[a * 2048 + cell], sinogram[a * 2048 + cell + 1], t - cell);
    }
    out[get_global_id(1) * 1024 + get_global_id(0)] = sum;
}
