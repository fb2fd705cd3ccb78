// Calls a builtin with its arguments converted to one type, where clang finds the call ambiguous.
// `least` is a value of the narrowest type that will do: 0.0f for a function that takes only floating point.

#define __common_1(f, least, a) f((__typeof__((a) + least))(a))
#define __common_2(f, least, a, b) f((__typeof__((a) + (b) + least))(a), (__typeof__((a) + (b) + least))(b))
#define __common_3(f, least, a, b, c)           \
    f((__typeof__((a) + (b) + (c) + least))(a), \
      (__typeof__((a) + (b) + (c) + least))(b), \
      (__typeof__((a) + (b) + (c) + least))(c))

#define __fourth(a, b, c, d, ...) d
#define __common(f, least, ...) __fourth(__VA_ARGS__, __common_3, __common_2, __common_1, 0)(f, least, __VA_ARGS__)
