// AVX2 with FMA, and with AVX-VNNI if the flags allow it.
#pragma once

#include <immintrin.h>

#define YOLO_VECTOR_BYTES 32
#include "simd/x86.hpp"
#include "simd/x86_partial.hpp"

namespace yolo::YOLO_ISA {

template <class Lane>
YOLO_INLINE __m256i native(Vector<Lane> x) {
  return reinterpret_cast<__m256i>(x.raw);
}
YOLO_INLINE __m128i low_half(__m256i x) { return _mm256_castsi256_si128(x); }
YOLO_INLINE __m128i high_half(__m256i x) { return _mm256_extracti128_si256(x, 1); }

// There are no masked moves of shorts, so a partial vector goes by halves.
YOLO_INLINE __m256i load_bytes(const void* from, int bytes) {
  if (__builtin_expect(bytes >= 32, 1))
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  const __m128i high = bytes > 16 ? load_low<16>(static_cast<const char*>(from) + 16, bytes - 16)
                                  : _mm_setzero_si128();
  return _mm256_set_m128i(high, load_low<16>(from, bytes));
}
YOLO_INLINE void store_bytes(void* to, __m256i x, int bytes) {
  if (__builtin_expect(bytes >= 32, 1)) return _mm256_storeu_si256(static_cast<__m256i*>(to), x);
  store_low<16>(to, low_half(x), bytes);
  if (bytes > 16) store_low<16>(static_cast<char*>(to) + 16, high_half(x), bytes - 16);
}

YOLO_INLINE __m256i lane_bits(Mask mask) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(mask.lanes),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
YOLO_INLINE Floats load(const float* from, Mask mask) {
  if (__builtin_expect(mask.lanes >= kLanes, 1)) return {_mm256_loadu_ps(from)};
  return {_mm256_maskload_ps(from, lane_bits(mask))};
}
// Masked stores are slow on AMD, so the common halves and quarters avoid them.
YOLO_INLINE void store(float* to, Floats x, Mask mask) {
  if (__builtin_expect(mask.lanes >= kLanes, 1)) return _mm256_storeu_ps(to, x.raw);
  if (mask.lanes == kLanes / 2) return _mm_storeu_ps(to, _mm256_castps256_ps128(x.raw));
  if (mask.lanes == 2) return _mm_storeu_si64(to, low_half(native(x)));
  _mm256_maskstore_ps(to, lane_bits(mask), x.raw);
}

YOLO_INLINE Ints load(const std::uint8_t* from, Mask mask) {
  return from_raw<Ints>(_mm256_cvtepu8_epi32(load_low<8>(from, mask.lanes)));
}
YOLO_INLINE Ints load(const std::int16_t* from, Mask mask) {
  return from_raw<Ints>(_mm256_cvtepi16_epi32(load_low<16>(from, mask.lanes * 2)));
}
YOLO_INLINE __m128i narrow(Ints x) {
  return _mm_packs_epi32(low_half(native(x)), high_half(native(x)));
}
YOLO_INLINE void store(std::uint8_t* to, Ints x, Mask mask) {
  store_low<8>(to, _mm_packus_epi16(narrow(x), narrow(x)), mask.lanes);
}
YOLO_INLINE void store(std::uint8_t* to, TopBytes x, Mask mask) {
  const __m256i tops = _mm256_shuffle_epi8(native(x.lanes), _mm256_set1_epi32(0x0F0B0703));
  store_low<8>(to, _mm_unpacklo_epi32(low_half(tops), high_half(tops)), mask.lanes);
}
YOLO_INLINE void store(std::int16_t* to, Ints x, Mask mask) {
  store_low<16>(to, narrow(x), mask.lanes * 2);
}

YOLO_INLINE Shorts load_shorts(const std::uint8_t* from, Mask mask) {
  return from_raw<Shorts>(_mm256_cvtepu8_epi16(load_low<16>(from, mask.lanes)));
}
YOLO_INLINE Shorts load_shorts(const std::int16_t* from, Mask mask) {
  return from_raw<Shorts>(load_bytes(from, mask.lanes * 2));
}
YOLO_INLINE void store(std::uint8_t* to, Shorts x, Mask mask) {
  store_low<16>(to, _mm_packus_epi16(low_half(native(x)), high_half(native(x))), mask.lanes);
}
YOLO_INLINE void store(std::int16_t* to, Shorts x, Mask mask) {
  store_bytes(to, native(x), mask.lanes * 2);
}

YOLO_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
  return {_mm256_fmadd_ps(a.raw, b.raw, sum.raw)};
}
YOLO_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles sum) {
  return {_mm256_fmadd_pd(a.raw, b.raw, sum.raw)};
}

// In assembly, because GCC copies the sums around the intrinsics, or runs out of registers.
#ifdef __AVXVNNI__
#define YOLO_HAS_QUADS
YOLO_INLINE Ints dot_pairs(Ints sums, Shorts a, Shorts b) {
  asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums.raw) : "x"(a.raw), "x"(b.raw));
  return sums;
}
YOLO_INLINE Ints dot_quads(Ints sums, Ints bytes, Ints signed_bytes) {
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(bytes.raw), "x"(signed_bytes.raw));
  return sums;
}
#else
YOLO_INLINE Ints dot_pairs(Ints sums, Shorts a, Shorts b) {
  asm("vpaddd %1, %0, %0" : "+x"(sums.raw) : "x"(_mm256_madd_epi16(native(a), native(b))));
  return sums;
}

#define YOLO_HAS_FACTORS
YOLO_INLINE Shorts multiply_pairs(Ints bytes, Ints signed_bytes) {
  return from_raw<Shorts>(_mm256_maddubs_epi16(native(bytes), native(signed_bytes)));
}
#endif

YOLO_INLINE Ints multiply_shift(Ints a, Ints b, int shift) {
  const __m256i half = _mm256_set1_epi64x((1LL << shift) / 2);
  const __m256i even = _mm256_mul_epi32(native(a), native(b)) + half;
  const __m256i odd =
      _mm256_mul_epi32(_mm256_srli_epi64(native(a), 32), _mm256_srli_epi64(native(b), 32)) + half;
  return from_raw<Ints>(_mm256_blend_epi32(_mm256_srlv_epi64(even, _mm256_set1_epi64x(shift)),
                                           _mm256_sllv_epi64(odd, _mm256_set1_epi64x(32 - shift)),
                                           0xAA));
}

YOLO_INLINE Shorts gather_pairs(const std::int16_t* table, Ints index) {
  return from_raw<Shorts>(
      _mm256_i32gather_epi32(reinterpret_cast<const int*>(table), native(index), 2));
}

}  // namespace yolo::YOLO_ISA
