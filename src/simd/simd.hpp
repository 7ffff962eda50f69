// The vectors of the instruction set that this file is compiled for.
//
// Each header defines the same names in a namespace of its own, YOLO_ISA, and so do the kernels.
// Code in that namespace must not call inline functions from outside it, the standard library's
// included: the linker keeps one copy of each, and might keep the one that older CPUs cannot run.
//
// What the compiler's own vectors express well is in vectors.hpp. A header adds the rest:
//   load, store      with a Mask, they touch no memory past its lanes. Bytes and shorts widen to
//                    Ints (`load_shorts`: to Shorts), and narrow again if they are in range.
//   loose            a Mask for a load that may read a whole vector, if that is cheaper.
//   with_mask        calls an action with a Mask, which may be made a constant if it is full.
//   multiply_add     a * b + sum, fused where the CPU can.
//   dot_pairs        adds the products of two Shorts, pair by pair, to Ints.
//   dot_quads        the same for four bytes and four signed ones, if YOLO_HAS_QUADS.
//   multiply_pairs   bytes times signed ones, added pair by pair in 16 bits, if YOLO_HAS_FACTORS.
//   multiply_shift   (a * b + 2^shift / 2) >> shift in 64 bits, for b >= 0 and a result that fits.
//   gather_pairs     table[index] and table[index + 1].
//   kRegisters, kTiles, kCosts
#pragma once

#include "simd/unroll.hpp"

#if defined(__ARM_NEON)
#include "simd/neon.hpp"
#elif defined(__AVX512F__)
#include "simd/avx512.hpp"
#elif defined(__AVX2__)
#include "simd/avx2.hpp"
#else
#include "simd/sse.hpp"
#endif
