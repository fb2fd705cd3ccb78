#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// A sparse product with a fixed number of entries in each row, stored by row or by column.
kernel void sparse(global float *y, global const float *values, global const int *columns, global const float *x, int n)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++) {
        int at = BY_ROW ? row * n + k : k * get_global_size(0) + row;
        sum += values[at] * x[columns[at]];
    }
    y[row] = sum;
}

kernel void lennard_jones(global REAL *energy, global const float4 *atoms, int n)
{
    local float4 tile[128];
    float4 me = atoms[get_global_id(0)];
    REAL total = 0;
    for (int base = 0; base < n; base += 128) {
        tile[get_local_id(0)] = atoms[base + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 128; j++) {
            REAL dx = me.x - tile[j].x, dy = me.y - tile[j].y, dz = me.z - tile[j].z;
            REAL inverse = 1 / (dx * dx + dy * dy + dz * dz + 1), sixth = inverse * inverse * inverse;
            total += sixth * (sixth - 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    energy[get_global_id(0)] = total;
}

constant int STEP_X[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, STEP_Y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

kernel void lattice(global float *next, global const float *now, int side, float omega)
{
#define CELL(k, x, y) (RECORDS ? ((y) * side + (x)) * 9 + (k) : ((k) * side + (y)) * side + (x))
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], rho = 0, ux = 0, uy = 0;
#pragma unroll
    for (int k = 0; k < 9; k++) {
        f[k] = now[CELL(k, (x - STEP_X[k]) & (side - 1), (y - STEP_Y[k]) & (side - 1))];
        rho += f[k], ux += STEP_X[k] * f[k], uy += STEP_Y[k] * f[k];
    }
    ux /= rho, uy /= rho;
#pragma unroll
    for (int k = 0; k < 9; k++) {
        float along = 3 * (STEP_X[k] * ux + STEP_Y[k] * uy), weight = k == 0 ? 4 / 9.0f : k < 5 ? 1 / 9.0f : 1 / 36.0f;
        float rest = weight * rho * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        next[CELL(k, x, y)] = f[k] + omega * (rest - f[k]);
    }
}

// A wave equation of eighth order, in which each work-item walks DEPTH planes.
kernel void wave(global float *restrict next, global const float *restrict now, int side)
{
    int plane = side * side, at = (get_global_id(2) * DEPTH + 4) * plane + get_global_id(1) * side + get_global_id(0);
    for (int z = 0; z < DEPTH; z++, at += plane) {
        float sum = -8.5f * now[at];
        for (int r = 1; r <= 4; r++) {
            float ring = now[at - r] + now[at + r] + now[at - r * side] + now[at + r * side];
            sum += (ring + now[at - r * plane] + now[at + r * plane]) * (1.6f / (r * r * r));
        }
        next[at] = sum;
    }
}

kernel void butterflies(global float2 *out, global const float2 *in)
{
    local float2 cells[512];
    int me = get_local_id(0), first = get_group_id(0) * 512;
    float2 a = in[first + me], b = in[first + me + 256];
    for (int span = 1; span < 512; span *= 2) {
        int k = me & (span - 1);
        float angle = -M_PI_F * k / span;
        float2 w = NATIVE ? (float2)(native_cos(angle), native_sin(angle)) : (float2)(cos(angle), sin(angle));
        b = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        cells[2 * me - k] = a + b;
        cells[2 * me - k + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = cells[me], b = cells[me + 256];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[first + me] = a, out[first + me + 256] = b;
}

// A tridiagonal system for each work-item, with the sweep's factors in a private array.
kernel void thomas(global float *out, global const float *in)
{
    int me = get_global_id(0), all = get_global_size(0);
    float c[32], d[32];
    c[0] = 0.25f, d[0] = in[me];
#pragma unroll UNROLL
    for (int i = 1; i < 32; i++) {
        float v = in[i * all + me];
        c[i] = 1 / (4 + v - c[i - 1]);
        d[i] = (v - d[i - 1]) * c[i];
    }
    float x = 0;
#pragma unroll UNROLL
    for (int i = 31; i >= 0; i--)
        out[i * all + me] = x = d[i] - c[i] * x;
}

kernel void bitonic(global uint *out, global const uint *in)
{
    local uint keys[2 * GROUP];
    int me = get_local_id(0), first = get_group_id(0) * 2 * GROUP;
    keys[me] = in[first + me], keys[me + GROUP] = in[first + me + GROUP];
    for (int size = 2; size <= 2 * GROUP; size *= 2)
        for (int gap = size / 2; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int at = 2 * me - (me & (gap - 1));
            uint a = keys[at], b = keys[at + gap];
            if ((a > b) == ((at & size) == 0))
                keys[at] = b, keys[at + gap] = a;
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + me] = keys[me], out[first + me + GROUP] = keys[me + GROUP];
}

kernel void life(global CELL_TYPE *next, global const CELL_TYPE *now, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), alive = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) {
#if MODULO
            alive += now[(y + j + height) % height * width + (x + i + width) % width];
#else
            alive += now[((y + j) & (height - 1)) * width + ((x + i) & (width - 1))];
#endif
        }
    next[y * width + x] = alive == 3 || (alive == 4 && now[y * width + x]);
}

// The edit distance from one pattern to each work-item's word, a row at a time.
kernel void edit_distance(global int *out, global const uchar *words, constant uchar *pattern, int length)
{
    int row[25];
#pragma unroll
    for (int j = 0; j <= 24; j++)
        row[j] = j;
    for (int i = 0; i < length; i++) {
        uchar letter = words[BY_ROW ? get_global_id(0) * length + i : i * get_global_size(0) + get_global_id(0)];
        int diagonal = row[0]++;
#pragma unroll
        for (int j = 1; j <= 24; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != pattern[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[get_global_id(0)] = row[24];
}

kernel void march(global float *out, int steps)
{
    float3 ray = (float3)(get_global_id(0) / 1024.0f - 1, get_global_id(1) / 1024.0f - 0.5f, 1);
    float t = 0;
    for (int i = 0; i < steps; i++) {
        float3 p = t * ray, cell = p - floor(p) - 0.5f;
        t += 0.5f * fmin((FAST ? fast_length(cell) : length(cell)) - 0.2f, p.y + 2);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = t;
}

kernel void shortest_paths(global int *next, global const int *now, int n, int via)
{
    int x = get_global_id(0), y = get_global_id(1);
    next[y * n + x] = min(now[y * n + x], now[y * n + via] + now[via * n + x]);
}
