// AVX-512 F, BW, DQ and VL, and VNNI if the flags allow it.
#pragma once

// GCC 12 takes the undefined vectors in its own header for a fault (its bug 105593).
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#define YOLO_VECTOR_BYTES 64
#include "simd/x86.hpp"

namespace yolo::YOLO_ISA {

template <class Lane>
YOLO_INLINE __m512i native(Vector<Lane> x) {
  return reinterpret_cast<__m512i>(x.raw);
}

struct Mask {
  __mmask32 bits;
};
YOLO_INLINE Mask first_lanes(int count) { return {count >= 32 ? ~0U : (1U << count) - 1}; }

YOLO_INLINE Mask loose(Mask mask) { return mask; }

YOLO_INLINE Floats load(const float* from, Mask mask) {
  return {_mm512_maskz_loadu_ps(mask.bits, from)};
}
YOLO_INLINE void store(float* to, Floats x, Mask mask) {
  _mm512_mask_storeu_ps(to, mask.bits, x.raw);
}

YOLO_INLINE Ints load(const std::uint8_t* from, Mask mask) {
  return from_raw<Ints>(_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(mask.bits, from)));
}
YOLO_INLINE Ints load(const std::int16_t* from, Mask mask) {
  return from_raw<Ints>(_mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(mask.bits, from)));
}
YOLO_INLINE void store(std::uint8_t* to, Ints x, Mask mask) {
  _mm_mask_storeu_epi8(to, mask.bits, _mm512_cvtepi32_epi8(native(x)));
}
YOLO_INLINE void store(std::int16_t* to, Ints x, Mask mask) {
  _mm256_mask_storeu_epi16(to, mask.bits, _mm512_cvtepi32_epi16(native(x)));
}

YOLO_INLINE Shorts load_shorts(const std::uint8_t* from, Mask mask) {
  return from_raw<Shorts>(_mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(mask.bits, from)));
}
YOLO_INLINE Shorts load_shorts(const std::int16_t* from, Mask mask) {
  return from_raw<Shorts>(_mm512_maskz_loadu_epi16(mask.bits, from));
}
YOLO_INLINE void store(std::uint8_t* to, Shorts x, Mask mask) {
  _mm256_mask_storeu_epi8(to, mask.bits, _mm512_cvtepi16_epi8(native(x)));
}
YOLO_INLINE void store(std::int16_t* to, Shorts x, Mask mask) {
  _mm512_mask_storeu_epi16(to, mask.bits, native(x));
}

YOLO_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
  return {_mm512_fmadd_ps(a.raw, b.raw, sum.raw)};
}
YOLO_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles sum) {
  return {_mm512_fmadd_pd(a.raw, b.raw, sum.raw)};
}

// In assembly, because GCC copies the sums around the intrinsics, or runs out of registers.
#ifdef __AVX512VNNI__
#define YOLO_HAS_QUADS
YOLO_INLINE Ints dot_pairs(Ints sums, Shorts a, Shorts b) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
  return sums;
}
YOLO_INLINE Ints dot_quads(Ints sums, Ints bytes, Ints signed_bytes) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(bytes.raw), "v"(signed_bytes.raw));
  return sums;
}
#else
YOLO_INLINE Ints dot_pairs(Ints sums, Shorts a, Shorts b) {
  asm("vpaddd %1, %0, %0" : "+v"(sums.raw) : "v"(_mm512_madd_epi16(native(a), native(b))));
  return sums;
}
#endif

YOLO_INLINE Ints multiply_shift(Ints a, Ints b, int shift) {
  const __m512i half = _mm512_set1_epi64((1LL << shift) / 2);
  const __m512i even = _mm512_mul_epi32(native(a), native(b)) + half;
  const __m512i odd =
      _mm512_mul_epi32(_mm512_srli_epi64(native(a), 32), _mm512_srli_epi64(native(b), 32)) + half;
  return from_raw<Ints>(
      _mm512_mask_blend_epi32(0xAAAA, _mm512_srlv_epi64(even, _mm512_set1_epi64(shift)),
                              _mm512_sllv_epi64(odd, _mm512_set1_epi64(32 - shift))));
}

YOLO_INLINE Shorts gather_pairs(const std::int16_t* table, Ints index) {
  return from_raw<Shorts>(_mm512_i32gather_epi32(native(index), table, 2));
}

}  // namespace yolo::YOLO_ISA
