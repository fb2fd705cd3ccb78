// Images as NVIDIA's driver maps them: reads are tex instructions with a separate sampler, and writes are
// formatted surface stores. libclc has no images for PTX.
#include "vectors.h"
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define HANDLE(object) __builtin_astype(object, ulong)

constant sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

static uint __attribute__((overloadable)) layer(int index) { return index; }
static uint __attribute__((overloadable)) layer(float index) { return __nvvm_f2ui_rn(index); }

// Each geometry's coordinates: their registers in a tex and in a sust, then their operands, of the kind k.
#define READ_1d "{%6}"
#define READ_2d "{%6, %7}"
#define READ_3d "{%6, %7, %8, %8}"
#define READ_a1d READ_2d
#define READ_a2d READ_3d
#define WRITE_1d "{%5}"
#define WRITE_2d "{%5, %6}"
#define WRITE_3d "{%5, %6, %7, %7}"
#define WRITE_a1d WRITE_2d
#define WRITE_a2d WRITE_3d
#define AT_1d(k) k(at)
#define AT_2d(k) k(at.x), k(at.y)
#define AT_3d(k) k(at.x), k(at.y), k(at.z)
#define AT_a1d(k) "r"(layer(at.y)), k(at.x)
#define AT_a2d(k) "r"(layer(at.z)), k(at.x), k(at.y)

#define SAMPLE(image, geometry, suffix, T, result, ptx, C, source, coordinate) \
    BUILTIN T##4 read_image##suffix(read_only image m, sampler_t s, C at) { \
        T r, g, b, a; \
        __asm("tex." #geometry ".v4." #ptx "." #coordinate " {%0, %1, %2, %3}, [%4, %5, " READ_##geometry "];" \
              : result(r), result(g), result(b), result(a) \
              : "l"(HANDLE(m)), "l"(HANDLE(s)), AT_##geometry(source)); \
        return (T##4)(r, g, b, a); \
    }

// A surface store puts the channels in memory order, so they are moved there first.
static uint4 in_memory_order(uint4 v, int order) {
    switch (order) {
    case CLK_A: return (uint4)(v.w, 0, 0, 0);
    case CLK_RA: return (uint4)(v.xw, 0, 0);
    case CLK_BGRA: return v.zyxw;
    case CLK_ARGB: return v.wxyz;
    default: return v;
    }
}

#define ACCESS(image, geometry, n, suffix, T, result, ptx) \
    SAMPLE(image, geometry, suffix, T, result, ptx, int##n, "r", s32) \
    SAMPLE(image, geometry, suffix, T, result, ptx, float##n, "f", f32) \
    BUILTIN T##4 read_image##suffix(read_only image m, int##n at) { return read_image##suffix(m, plain, at); } \
    BUILTIN void write_image##suffix(write_only image m, int##n at, T##4 colour) { \
        uint4 v = in_memory_order(as_uint4(colour), get_image_channel_order(m)); \
        __asm volatile("sust.p." #geometry ".v4.b32.trap [%4, " WRITE_##geometry "], {%0, %1, %2, %3};" \
                       : : "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w), "l"(HANDLE(m)), AT_##geometry("r")); \
    }

#define QUERY_WITH(instruction, access, image, T, name) \
    BUILTIN T get_image_##name(access image m) { \
        int value; \
        __asm(#instruction "." #name ".b32 %0, [%1];" : "=r"(value) : "l"(HANDLE(m))); \
        return value; \
    }
#define QUERY(image, T, name) QUERY_WITH(txq, read_only, image, T, name) QUERY_WITH(suq, write_only, image, T, name)

#define IMAGE(image, geometry, n) \
    QUERY(image, int, width) QUERY(image, int, channel_order) QUERY(image, int, channel_data_type) \
    ACCESS(image, geometry, n, f, float, "=f", f32) \
    ACCESS(image, geometry, n, i, int, "=r", s32) \
    ACCESS(image, geometry, n, ui, uint, "=r", u32)

IMAGE(image1d_t, 1d, )
IMAGE(image1d_buffer_t, 1d, )
IMAGE(image1d_array_t, a1d, 2)
IMAGE(image2d_t, 2d, 2)
IMAGE(image2d_array_t, a2d, 4)
IMAGE(image3d_t, 3d, 4)

QUERY(image2d_t, int, height)
QUERY(image2d_array_t, int, height)
QUERY(image3d_t, int, height)
QUERY(image3d_t, int, depth)
QUERY(image1d_array_t, size_t, array_size)
QUERY(image2d_array_t, size_t, array_size)

#define WIDTH_AND_HEIGHT get_image_width(m), get_image_height(m)
#define DIMENSIONS(access) \
    BUILTIN int2 get_image_dim(access image2d_t m) { return (int2)(WIDTH_AND_HEIGHT); } \
    BUILTIN int2 get_image_dim(access image2d_array_t m) { return (int2)(WIDTH_AND_HEIGHT); } \
    BUILTIN int4 get_image_dim(access image3d_t m) { return (int4)(WIDTH_AND_HEIGHT, get_image_depth(m), 0); }
DIMENSIONS(read_only)
DIMENSIONS(write_only)
