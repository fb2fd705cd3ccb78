// OpenCL's image builtins, in terms of four primitives that passes/images.py turns into instructions.

#define OVERLOAD __attribute__((overloadable))

// The order of runtime_abi.IMAGE_FIELDS.
enum { WIDTH, HEIGHT, DEPTH, ARRAY_SIZE, CHANNEL_DATA_TYPE, CHANNEL_ORDER };

// An instruction is marked as taking normalised coordinates or not, so for a sampler that is only known at
// run time the code scales them itself.
int __wants_scaling(sampler_t sampler);

#define EXACT (CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST)

static OVERLOAD int4 widen(int at) { return (int4)(at, 0, 0, 0); }
static OVERLOAD int4 widen(int2 at) { return (int4)(at, 0, 0); }
static OVERLOAD int4 widen(int4 at) { return (int4)(at.xyz, 0); }
static OVERLOAD float4 widen(float at) { return (float4)(at, 0.0f, 0.0f, 0.0f); }
static OVERLOAD float4 widen(float2 at) { return (float4)(at, 0.0f, 0.0f); }
static OVERLOAD float4 widen(float4 at) { return (float4)(at.xyz, 0.0f); }

#define QUERIES(IMAGE)                                                                                     \
    OVERLOAD int __describe(IMAGE image, int field);                                                       \
    OVERLOAD int get_image_width(IMAGE image) { return __describe(image, WIDTH); }                         \
    OVERLOAD int get_image_height(IMAGE image) { return __describe(image, HEIGHT); }                       \
    OVERLOAD int get_image_depth(IMAGE image) { return __describe(image, DEPTH); }                         \
    OVERLOAD size_t get_image_array_size(IMAGE image) { return __describe(image, ARRAY_SIZE); }            \
    OVERLOAD int get_image_channel_data_type(IMAGE image) { return __describe(image, CHANNEL_DATA_TYPE); } \
    OVERLOAD int get_image_channel_order(IMAGE image) { return __describe(image, CHANNEL_ORDER); }

#define DIM2(IMAGE) \
    OVERLOAD int2 get_image_dim(IMAGE image) { return (int2)(get_image_width(image), get_image_height(image)); }

#define DIM4(IMAGE)                                                                                \
    OVERLOAD int4 get_image_dim(IMAGE image) {                                                     \
        return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0); \
    }

// The texture unit takes only floats. With nearest filtering, a whole number picks that texel.
#define READ(IMAGE, DIMENSIONS, INTS, FLOATS, NAME, TEXEL)                                                  \
    OVERLOAD TEXEL NAME(IMAGE image, sampler_t sampler, INTS at) {                                          \
        return as_##TEXEL(__fetch(image, sampler, __builtin_convertvector(widen(at), float4), 0));          \
    }                                                                                                       \
    OVERLOAD TEXEL NAME(IMAGE image, INTS at) { return NAME(image, EXACT, at); }                            \
    OVERLOAD TEXEL NAME(IMAGE image, sampler_t sampler, FLOATS at) {                                        \
        float4 size = (float4)(get_image_width(image), DIMENSIONS > 1 ? get_image_height(image) : 1,        \
                               DIMENSIONS > 2 ? get_image_depth(image) : 1, 1);                             \
        float4 scale = __wants_scaling(sampler) ? size : 1.0f;                                              \
        return as_##TEXEL(__fetch(image, sampler, widen(at * scale.FIRST_OF_##FLOATS), DIMENSIONS));        \
    }
#define FIRST_OF_float x
#define FIRST_OF_float2 xy
#define FIRST_OF_float4 xyzw

#define WRITE(IMAGE, INTS, NAME, TEXEL) \
    OVERLOAD void NAME(IMAGE image, INTS at, TEXEL texel) { __store(image, as_int4(texel), widen(at)); }

// DIMENSIONS counts the coordinates that may be normalised, which an array's layer never is.
#define IMAGE_TYPE(TYPE, DIMENSIONS, INTS, FLOATS)                                               \
    OVERLOAD float4 __fetch(read_only TYPE image, sampler_t sampler, float4 at, int dimensions); \
    OVERLOAD void __store(write_only TYPE image, int4 texel, int4 at);                           \
    QUERIES(read_only TYPE)                                                                      \
    QUERIES(write_only TYPE)                                                                     \
    READ(read_only TYPE, DIMENSIONS, INTS, FLOATS, read_imagef, float4)                          \
    READ(read_only TYPE, DIMENSIONS, INTS, FLOATS, read_imagei, int4)                            \
    READ(read_only TYPE, DIMENSIONS, INTS, FLOATS, read_imageui, uint4)                          \
    WRITE(write_only TYPE, INTS, write_imagef, float4)                                           \
    WRITE(write_only TYPE, INTS, write_imagei, int4)                                             \
    WRITE(write_only TYPE, INTS, write_imageui, uint4)

IMAGE_TYPE(image1d_t, 1, int, float)
IMAGE_TYPE(image1d_buffer_t, 1, int, float)
IMAGE_TYPE(image1d_array_t, 1, int2, float2)
IMAGE_TYPE(image2d_t, 2, int2, float2)
IMAGE_TYPE(image2d_array_t, 2, int4, float4)
IMAGE_TYPE(image3d_t, 3, int4, float4)

DIM2(read_only image2d_t)
DIM2(write_only image2d_t)
DIM2(read_only image2d_array_t)
DIM2(write_only image2d_array_t)
DIM4(read_only image3d_t)
DIM4(write_only image3d_t)
