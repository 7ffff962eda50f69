// Loads and stores of the first bytes of a register, for x86 without byte masks.
#pragma once

#include <emmintrin.h>

#include "simd/partial.hpp"

namespace yolo::YOLO_ISA {

/// For a load that may read on past its lanes, which spares it a branch and much code.
YOLO_INLINE Mask loose(Mask /*mask*/) { return {YOLO_VECTOR_BYTES}; }

/// `Size` bytes (4, 8 or 16), of which only the first `bytes` are read.
template <int Size>
YOLO_INLINE __m128i load_low(const void* from, int bytes) {
  if (__builtin_expect(bytes >= Size, 1)) {
    if constexpr (Size == 16) return _mm_loadu_si128(static_cast<const __m128i*>(from));
    if constexpr (Size == 8) return _mm_loadl_epi64(static_cast<const __m128i*>(from));
    int word = 0;
    __builtin_memcpy(&word, from, sizeof(word));
    return _mm_cvtsi32_si128(word);
  }
  if constexpr (Size > 4) {
    if (bytes == Size / 2) return load_low<Size / 2>(from, Size / 2);
  }
  __m128i low = _mm_setzero_si128();
  copy_few<Size / 2>(reinterpret_cast<char*>(&low), static_cast<const char*>(from), bytes);
  return low;
}

// Static, so that the compiler knows how few registers a call disturbs.
template <int Size>
static YOLO_NOINLINE void store_few(void* to, __m128i x, int bytes) {
  copy_few<Size / 2>(static_cast<char*>(to), reinterpret_cast<const char*>(&x), bytes);
}

template <int Size>
YOLO_INLINE void store_low(void* to, __m128i x, int bytes) {
  if (__builtin_expect(bytes >= Size, 1)) {
    __builtin_memcpy(to, &x, Size);
  } else if (bytes == Size / 2) {
    __builtin_memcpy(to, &x, Size / 2);
  } else {
    store_few<Size>(to, x, bytes);
  }
}

}  // namespace yolo::YOLO_ISA
