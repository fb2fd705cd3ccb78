// Declares the builtins of every extension, those that the device lacks too.
// Clang's quicker way declares one only while its extension's macro is defined, and the user must not see those.

#pragma clang system_header

#include <opencl-c.h>
