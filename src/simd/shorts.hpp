// What kernels on rows of 8-bit and 16-bit pixels need beyond simd.hpp. Each operation gives the
// same bits on every instruction set.
//
//   average            of unsigned lanes, rounded up.
//   multiply_fraction  (a * b) >> 15, for Shorts that are not negative.
//   load_triples       three bytes into each lane of Ints. It reads a whole vector, and leaves
//                      anything in the fourth bytes.
#pragma once

#include "simd/simd.hpp"

namespace yolo::YOLO_ISA {

using Octets = Vector<std::uint8_t>;

template <class AnyVector>
YOLO_INLINE AnyVector load_whole(const void* from) {
  AnyVector x;
  __builtin_memcpy(&x.raw, from, sizeof(x));
  return x;
}
template <class Lane>
YOLO_INLINE void store_whole(void* to, Vector<Lane> x) {
  __builtin_memcpy(to, &x.raw, sizeof(x));
}

YOLO_INLINE Shorts operator&(Shorts a, Shorts b) { return {a.raw & b.raw}; }
YOLO_INLINE Shorts operator>>(Shorts x, int bits) { return from_raw<Shorts>(with_sign(x) >> bits); }
template <class Lane>
YOLO_INLINE Vector<Lane> operator~(Vector<Lane> x) {
  return {~x.raw};
}

/// -1 where it holds, and 0 elsewhere.
YOLO_INLINE Shorts operator>(Shorts a, Shorts b) {
  return from_raw<Shorts>(with_sign(a) > with_sign(b));
}
YOLO_INLINE Shorts if_negative(Shorts x, Shorts then, Shorts otherwise) {
  return {with_sign(x) < 0 ? then.raw : otherwise.raw};
}
YOLO_INLINE Shorts absolute(Shorts x) { return max(x, Shorts{} - x); }

/// Lane `i` is lane `Pick::at(i, lanes)` of `a` followed by `b`.
template <class Pick, int... Done, class Lane>
YOLO_INLINE Vector<Lane> shuffle(Vector<Lane> a, Vector<Lane> b) {
  constexpr int kCount = Vector<Lane>::kCount;
  if constexpr (sizeof...(Done) < kCount) {
    return shuffle<Pick, Done..., Pick::at(sizeof...(Done), kCount)>(a, b);
  } else {
#ifdef __clang__
    return {__builtin_shufflevector(a.raw, b.raw, Done...)};
#else
    return {__builtin_shuffle(a.raw, b.raw, typename Vector<Lane>::Raw{Done...})};
#endif
  }
}
/// Every other lane.
template <int First>
struct Unzip {
  static constexpr int at(int lane, int /*lanes*/) { return 2 * lane + First; }
};
/// The lanes of one half of each vector, in turn.
template <int Half>
struct Zip {
  static constexpr int at(int lane, int lanes) {
    return (Half * lanes + lane) / 2 + lane % 2 * lanes;
  }
};

#ifdef __ARM_NEON

YOLO_INLINE Octets average(Octets a, Octets b) {
  return from_raw<Octets>(vrhaddq_u8(bits_as<uint8x16_t>(a), bits_as<uint8x16_t>(b)));
}
YOLO_INLINE Shorts average(Shorts a, Shorts b) {
  return from_raw<Shorts>(vrhaddq_u16(bits_as<uint16x8_t>(a), bits_as<uint16x8_t>(b)));
}
YOLO_INLINE Shorts multiply_fraction(Shorts a, Shorts b) {
  return from_raw<Shorts>(vqdmulhq_s16(native(a), native(b)));
}

#else

#if YOLO_VECTOR_BYTES == 64
#define YOLO_X86(name) _mm512_##name
#elif YOLO_VECTOR_BYTES == 32
#define YOLO_X86(name) _mm256_##name
#else
#define YOLO_X86(name) _mm_##name
#endif

YOLO_INLINE Octets average(Octets a, Octets b) {
  return from_raw<Octets>(YOLO_X86(avg_epu8)(native(a), native(b)));
}
YOLO_INLINE Shorts average(Shorts a, Shorts b) {
  return from_raw<Shorts>(YOLO_X86(avg_epu16)(native(a), native(b)));
}
YOLO_INLINE Shorts multiply_fraction(Shorts a, Shorts b) {
  return from_raw<Shorts>(YOLO_X86(mulhi_epu16)(native(a), native(b + b)));
}

#endif

template <int First, class Lane>
YOLO_INLINE Vector<Lane> unzip(Vector<Lane> a, Vector<Lane> b) {
#if YOLO_VECTOR_BYTES == 32
  if constexpr (sizeof(Lane) == 4) {  // GCC would cross the halves twice.
    const __m256 blocks =
        _mm256_shuffle_ps(bits_as<__m256>(a), bits_as<__m256>(b), First == 0 ? 0x88 : 0xDD);
    return from_raw<Vector<Lane>>(_mm256_permute4x64_pd(_mm256_castps_pd(blocks), 0xD8));
  }
#endif
  return shuffle<Unzip<First>>(a, b);
}

struct TriplesInBlock {
  static constexpr int at(int lane, int /*lanes*/) { return lane - lane % 16 / 4; }
};
struct TriplesToBlocks {
  static constexpr int at(int lane, int /*lanes*/) { return lane - lane / 4; }
};

// Bytes move only within blocks of 16, so whole words go first. SSE2 cannot move bytes at all.
YOLO_INLINE Ints load_triples(const std::uint8_t* from) {
#if defined(__ARM_NEON) || defined(__AVX2__)
  auto words = load_whole<Ints>(from);
  if constexpr (kLanes > 4) words = shuffle<TriplesToBlocks>(words, words);
  const auto bytes = bits_as<Octets>(words);
  return bits_as<Ints>(shuffle<TriplesInBlock>(bytes, bytes));
#else
  const __m128i pairs = _mm_unpacklo_epi64(load_low<8>(from, 8), load_low<8>(from + 6, 8));
  const auto firsts = bits_as<Ints>(Vector<std::uint64_t>{{0xFFFFFFFF, 0xFFFFFFFF}});
  return (from_raw<Ints>(pairs) & firsts) + (from_raw<Ints>(_mm_slli_epi64(pairs, 8)) & ~firsts);
#endif
}

}  // namespace yolo::YOLO_ISA
