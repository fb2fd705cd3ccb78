#define ID get_global_id(0)
#define AT(k) ((k) * get_global_size(0) + ID)

kernel void aliased(global float *out, global const float *in, int n) {
    for (int k = 0; k < n; k++)
        out[ID] += in[AT(k)];
}
kernel void unrolled(global float *out, global const float *in) {
    for (int k = 0; k < 8; k++) out[ID] += in[AT(k)];
}
kernel void restricted(global float *restrict out, global const float *restrict in, int n) {
    for (int k = 0; k < n; k++) out[ID] += in[AT(k)];
}
kernel void moving(global float *out, global const float *in, int n) {
    for (int k = 0; k < n; k++) out[AT(k)] += in[AT(k)];
}
kernel void flag(global int *out, global const float *in, int n) {
    out[ID] = 0;
    for (int k = 0; k < n; k++) if (in[AT(k)] < 0) out[ID] = 1;
}
kernel void shared(global float *out, int n) {
    for (int k = 0; k < n; k++) { out[ID] += out[ID ^ 1]; barrier(CLK_GLOBAL_MEM_FENCE); }
}
kernel void appended(global float *out, global int *count, int n) {
    for (int k = 0; k < n; k++) out[count[ID]] += k, count[AT(k)] = k;
}
