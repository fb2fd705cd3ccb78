kernel void grey_bytes(global uchar *out, global const uchar *rgba)
{
    int i = get_global_id(0);
    out[i] = (77 * rgba[4 * i] + 150 * rgba[4 * i + 1] + 29 * rgba[4 * i + 2]) >> 8;
}

kernel void grey_vectors(global uchar4 *out, global const uchar16 *rgba)
{
    uchar16 p = rgba[get_global_id(0)];
    int4 sum = 77 * convert_int4(p.s048c) + 150 * convert_int4(p.s159d) + 29 * convert_int4(p.s26ae);
    out[get_global_id(0)] = convert_uchar4(sum >> 8);
}

kernel void blend_floats(global float4 *out, global const float4 *a, global const float4 *b, float t)
{
    out[get_global_id(0)] = mix(a[get_global_id(0)], b[get_global_id(0)], t);
}

kernel void blend_bytes(global uchar4 *out, global const uchar4 *a, global const uchar4 *b, float t)
{
    int i = get_global_id(0);
    out[i] = convert_uchar4(mix(convert_float4(a[i]), convert_float4(b[i]), t));
}

kernel void descend(global float *weights, global float *velocity, global const float *gradient, float rate)
{
    int i = get_global_id(0);
    float step = gradient[i];
#if MOMENTUM
    step = velocity[i] = 0.9f * velocity[i] + step;
#endif
    weights[i] -= rate * step;
}

kernel void laplacian(global float *out, global const float *in, int side)
{
    int at = ((get_global_id(2) + 1) * side + get_global_id(1)) * side + get_global_id(0), plane = side * side;
    out[at] = in[at - 1] + in[at + 1] + in[at - side] + in[at + side] + in[at - plane] + in[at + plane] - 6 * in[at];
}

kernel void threshold(global float *out, global const float *in, float level)
{
    int first = get_group_id(0) * get_local_size(0) * EACH + get_local_id(0);
    float v[EACH];
    for (int k = 0; k < EACH; k++)
        v[k] = in[first + k * get_local_size(0)];
    for (int k = 0; k < EACH; k++)
        out[first + k * get_local_size(0)] = v[k] > level ? v[k] : 0;
}
