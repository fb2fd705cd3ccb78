#if NATIVE
#define F(name) native_##name
#else
#define F(name) name
#endif

kernel void window(global float *out, global const float *in)
{
    int i = get_global_id(0);
    out[i] = in[i] * (0.54f - 0.46f * F(cos)(i * 1e-7f));
}

kernel void fourier(global float2 *spectrum, global const float *signal, int n)
{
    float step = get_global_id(0) * 1e-7f;
    float2 sum = 0;
    for (int t = 0; t < n; t++)
        sum += signal[t] * (float2)(F(cos)(step * t), F(sin)(step * t));
    spectrum[get_global_id(0)] = sum;
}

kernel void gamma_curve(global float4 *out, global const float4 *in, float exponent)
{
    out[get_global_id(0)] = F(powr)(in[get_global_id(0)], (float4)(exponent));
}

kernel void density(global float *out, global const float *samples, int n)
{
    float x = get_global_id(0) * 1e-6f, sum = 0;
    for (int i = 0; i < n; i++) {
        float d = x - samples[i];
#if POW
        sum += F(exp)(-pow(fabs(d) + 0.1f, 3.0f));
#else
        d = fabs(d) + 0.1f;
        sum += F(exp)(-d * d * d);
#endif
    }
    out[get_global_id(0)] = sum;
}

float normal_cdf(float d)
{
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.39894228f * F(exp)(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

kernel void option_price(global float *call, global const float *spot, global const float *strike,
                         global const float *years, float rate, float volatility)
{
    int i = get_global_id(0);
    float root = volatility * F(sqrt)(years[i]);
    float d = (F(log)(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / root;
    call[i] = spot[i] * normal_cdf(d) - strike[i] * F(exp)(-rate * years[i]) * normal_cdf(d - root);
}

kernel void recurrent_cell(global float *state, global const float *input, float weight, int steps)
{
    float h = 0, x = input[get_global_id(0)];
    for (int t = 0; t < steps; t++) {
        float z = weight * h + x;
#if NATIVE
        h = 1 - native_divide(2.0f, native_exp(2 * z) + 1);
#else
        h = tanh(z);
#endif
    }
    state[get_global_id(0)] = h;
}
