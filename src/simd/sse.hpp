// SSE2, which every x86-64 has.
#pragma once

#define YOLO_VECTOR_BYTES 16
#include "simd/x86.hpp"
#include "simd/x86_partial.hpp"

namespace yolo::YOLO_ISA {

template <class Lane>
YOLO_INLINE __m128i native(Vector<Lane> x) {
  return reinterpret_cast<__m128i>(x.raw);
}

YOLO_INLINE Floats load(const float* from, Mask mask) {
  return from_raw<Floats>(load_low<16>(from, mask.lanes * 4));
}
YOLO_INLINE void store(float* to, Floats x, Mask mask) {
  store_low<16>(to, native(x), mask.lanes * 4);
}

YOLO_INLINE Ints load(const std::uint8_t* from, Mask mask) {
  const __m128i zero = _mm_setzero_si128();
  return from_raw<Ints>(
      _mm_unpacklo_epi16(_mm_unpacklo_epi8(load_low<4>(from, mask.lanes), zero), zero));
}
YOLO_INLINE Ints load(const std::int16_t* from, Mask mask) {
  const __m128i shorts = load_low<8>(from, mask.lanes * 2);
  return from_raw<Ints>(_mm_unpacklo_epi16(shorts, shorts)) >> 16;
}
YOLO_INLINE void store(std::uint8_t* to, Ints x, Mask mask) {
  const __m128i shorts = _mm_packs_epi32(native(x), native(x));
  store_low<4>(to, _mm_packus_epi16(shorts, shorts), mask.lanes);
}
YOLO_INLINE void store(std::int16_t* to, Ints x, Mask mask) {
  store_low<8>(to, _mm_packs_epi32(native(x), native(x)), mask.lanes * 2);
}

YOLO_INLINE Shorts load_shorts(const std::uint8_t* from, Mask mask) {
  return from_raw<Shorts>(_mm_unpacklo_epi8(load_low<8>(from, mask.lanes), _mm_setzero_si128()));
}
YOLO_INLINE Shorts load_shorts(const std::int16_t* from, Mask mask) {
  return from_raw<Shorts>(load_low<16>(from, mask.lanes * 2));
}
YOLO_INLINE void store(std::uint8_t* to, Shorts x, Mask mask) {
  store_low<8>(to, _mm_packus_epi16(native(x), native(x)), mask.lanes);
}
YOLO_INLINE void store(std::int16_t* to, Shorts x, Mask mask) {
  store_low<16>(to, native(x), mask.lanes * 2);
}

YOLO_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return a * b + sum; }
YOLO_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles sum) { return a * b + sum; }

YOLO_INLINE Ints dot_pairs(Ints sums, Shorts a, Shorts b) {
  return sums + from_raw<Ints>(_mm_madd_epi16(native(a), native(b)));
}

// The multiplication is unsigned, which adds b * 2^32 to a negative product.
YOLO_INLINE Ints multiply_shift(Ints a, Ints b, int shift) {
  const __m128i half = _mm_set1_epi64x((1LL << shift) / 2);
  const auto scaled = [&](__m128i x, __m128i y) YOLO_LAMBDA {
    return _mm_castsi128_ps(_mm_srl_epi64(_mm_mul_epu32(x, y) + half, _mm_cvtsi32_si128(shift)));
  };
  const __m128 low = scaled(_mm_shuffle_epi32(native(a), 0x50), _mm_shuffle_epi32(native(b), 0x50));
  const __m128 high =
      scaled(_mm_shuffle_epi32(native(a), 0xFA), _mm_shuffle_epi32(native(b), 0xFA));
  const __m128i excess =
      _mm_sll_epi32(native((b & (a >> 31)) + (a & (b >> 31))), _mm_cvtsi32_si128(32 - shift));
  return from_raw<Ints>(_mm_shuffle_ps(low, high, 0x88)) - from_raw<Ints>(excess);
}

YOLO_INLINE Shorts gather_pairs(const std::int16_t* table, Ints index) {
  const auto pair = [&](int lane) YOLO_LAMBDA { return load_low<4>(table + index.raw[lane], 4); };
  return from_raw<Shorts>(_mm_unpacklo_epi64(_mm_unpacklo_epi32(pair(0), pair(1)),
                                             _mm_unpacklo_epi32(pair(2), pair(3))));
}

}  // namespace yolo::YOLO_ISA
