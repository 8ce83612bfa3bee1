// For a folder of source, which is built with flags that Ingot does not choose.

#ifndef INGOT_SOURCE_FOLDER_H
#define INGOT_SOURCE_FOLDER_H

// The copies of the runtime in several models' folders link as one.
#if defined(__GNUC__) && !defined(_WIN32)
#define INGOT_SHARED __attribute__((weak))
#endif

// The workspace holds tensors of different types in turn, and results should
// not depend on where the compiler fuses a multiplication with an addition.
#if defined(__clang__)
#pragma clang fp contract(off)
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-strict-aliasing")
#endif

// Generated calls write a structure's fields as one flat list.
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif

#endif // INGOT_SOURCE_FOLDER_H
