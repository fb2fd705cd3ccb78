// With -D N=72 it spills on every target, and some of the spills have no source line.
kernel void fir(global float4 *out, global const float4 *in, int steps) {
    int id = get_global_id(0), n = get_global_size(0);
    float4 acc[N];
    #pragma unroll
    for (int i = 0; i < N; i++)
        acc[i] = in[i * n + id];
    for (int t = 0; t < steps; t++) {
        float4 w = in[t];
        #pragma unroll
        for (int i = 0; i < N; i++)
            acc[i] = mad(acc[i], w, acc[(i + 3) % N]);
    }
    #pragma unroll
    for (int i = 0; i < N; i++)
        out[i * n + id] = acc[i];
}
