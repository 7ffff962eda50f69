// What kernels on rows of pixels need beyond simd.hpp. Each operation gives the same bits on every
// instruction set, and scalar.hpp says plainly what it means.
//
//   read, write      whole vectors. Bytes and shorts widen to Ints, and narrow if in range.
//   running_sums     each lane plus all those before it, plus a total, to which it adds them all.
//   gather           table[index], for a vector's worth of indices in memory.
//   ByteTable        looks up a vector of bytes at once, if YOLO_HAS_BYTE_TABLE.
#pragma once

#ifdef YOLO_SCALAR
#include "simd/scalar.hpp"
#else
#include "simd/simd.hpp"

namespace yolo::YOLO_ISA {

template <class Value>
YOLO_INLINE auto read(const Value* from) {
  return load(from, first_lanes(kLanes));
}
template <class Value, class Lane>
YOLO_INLINE void write(Value* to, Vector<Lane> x) {
  if constexpr (sizeof(Value) == sizeof(Lane)) {
    __builtin_memcpy(to, &x, sizeof(x));
  } else {
    store(to, x, first_lanes(kLanes));
  }
}
YOLO_INLINE Ints read(const std::int32_t* from) {
  Ints x;
  __builtin_memcpy(&x, from, sizeof(x));
  return x;
}

YOLO_INLINE Ints shift_down(Ints x, int bits) { return x >> bits; }

/// Rounded exactly, which `/` on ARMv7 is not.
YOLO_INLINE Floats quotient(Floats a, Floats b) { return {a.raw / b.raw}; }

template <int Byte>
YOLO_INLINE Ints byte_of(Ints x) {
  return {x.raw >> (8 * Byte) & 0xFF};
}

YOLO_INLINE Ints carry(Ints sums, Ints last, Ints& total) {
  sums = sums + total;
  total = total + last;
  return sums;
}

#if defined(__ARM_NEON)

YOLO_INLINE Floats to_floats(Ints x) { return from_raw<Floats>(vcvtq_f32_s32(native(x))); }
YOLO_INLINE Ints truncate(Floats x) { return from_raw<Ints>(vcvtq_s32_f32(native(x))); }

YOLO_INLINE Ints running_sums(Ints x, Ints& total) {
  x = x + from_raw<Ints>(vextq_s32(vdupq_n_s32(0), native(x), 3));
  x = x + from_raw<Ints>(vextq_s32(vdupq_n_s32(0), native(x), 2));
  return carry(x, from_raw<Ints>(vdupq_lane_s32(vget_high_s32(native(x)), 1)), total);
}

#ifdef __aarch64__
#define YOLO_HAS_BYTE_TABLE
class ByteTable {
 public:
  YOLO_INLINE explicit ByteTable(const std::uint8_t* table) {
    YOLO_UNROLL
    for (int part = 0; part < 16; ++part)
      quarters_[part / 4].val[part % 4] = vld1q_u8(table + 16 * part);
  }
  YOLO_INLINE Ints operator()(Ints bytes) const {
    const uint8x16_t index = vreinterpretq_u8_s32(native(bytes));
    uint8x16_t found = vqtbl4q_u8(quarters_[0], index);
    YOLO_UNROLL
    for (int part = 1; part < 4; ++part)
      found = vqtbx4q_u8(found, quarters_[part], vsubq_u8(index, vdupq_n_u8(64 * part)));
    return from_raw<Ints>(found);
  }

 private:
  uint8x16x4_t quarters_[4];
};
#endif

#else

YOLO_INLINE Floats to_floats(Ints x) {
  return {__builtin_convertvector(with_sign(x), Floats::Raw)};
}
YOLO_INLINE Ints truncate(Floats x) {
  return from_raw<Ints>(__builtin_convertvector(x.raw, Vector<std::int32_t>::Raw));
}

#if defined(__AVX512F__)
YOLO_INLINE Ints running_sums(Ints x, Ints& total) {
  const __m512i zero = _mm512_setzero_si512();
  x = x + from_raw<Ints>(_mm512_alignr_epi32(native(x), zero, 15));
  x = x + from_raw<Ints>(_mm512_alignr_epi32(native(x), zero, 14));
  x = x + from_raw<Ints>(_mm512_alignr_epi32(native(x), zero, 12));
  x = x + from_raw<Ints>(_mm512_alignr_epi32(native(x), zero, 8));
  return carry(x, from_raw<Ints>(_mm512_permutexvar_epi32(_mm512_set1_epi32(15), native(x))),
               total);
}
YOLO_INLINE Ints in_each_block(__m128i x) { return from_raw<Ints>(_mm512_broadcast_i32x4(x)); }
YOLO_INLINE Ints shuffle_bytes(Ints table, Ints index) {
  return from_raw<Ints>(_mm512_shuffle_epi8(native(table), native(index)));
}
#elif defined(__AVX2__)
YOLO_INLINE Ints running_sums(Ints x, Ints& total) {
  x = x + from_raw<Ints>(_mm256_slli_si256(native(x), 4));
  x = x + from_raw<Ints>(_mm256_slli_si256(native(x), 8));
  const __m256i own = _mm256_shuffle_epi32(native(x), 0xFF);  // The sum of each half.
  const __m256i other = _mm256_permute2x128_si256(own, own, 1);
  return carry(x + from_raw<Ints>(_mm256_blend_epi32(other, _mm256_setzero_si256(), 0x0F)),
               from_raw<Ints>(own) + from_raw<Ints>(other), total);
}
YOLO_INLINE Ints in_each_block(__m128i x) { return from_raw<Ints>(_mm256_broadcastsi128_si256(x)); }
YOLO_INLINE Ints shuffle_bytes(Ints table, Ints index) {
  return from_raw<Ints>(_mm256_shuffle_epi8(native(table), native(index)));
}
#else
YOLO_INLINE Ints running_sums(Ints x, Ints& total) {
  x = x + from_raw<Ints>(_mm_slli_si128(native(x), 4));
  x = x + from_raw<Ints>(_mm_slli_si128(native(x), 8));
  return carry(x, from_raw<Ints>(_mm_shuffle_epi32(native(x), 0xFF)), total);
}
#endif

#ifdef __AVX2__
#define YOLO_HAS_BYTE_TABLE
/// A shuffle looks up 16 entries, and gives 0 for a negative index. So each half of the table is
/// kept as differences between its parts, and those up to an index's own part add up to its entry.
class ByteTable {
 public:
  YOLO_INLINE explicit ByteTable(const std::uint8_t* table) {
    const auto* parts = reinterpret_cast<const __m128i*>(table);
    for (int part = 0; part < 16; ++part) {
      const __m128i before =
          part % 8 == 0 ? _mm_setzero_si128() : _mm_loadu_si128(parts + part - 1);
      differences_[part] = in_each_block(_mm_loadu_si128(parts + part) ^ before);
    }
  }
  YOLO_INLINE Ints operator()(Ints bytes) const {
    using Bytes = Vector<std::uint8_t>;
    const auto index = bits_as<Bytes>(bytes).raw;
    auto rest = index & 0x7F;
    Ints low = {};
    Ints high = {};
    YOLO_UNROLL
    for (int part = 0; part < 8; ++part, rest -= 16) {
      low.raw ^= shuffle_bytes(differences_[part], from_raw<Ints>(rest)).raw;
      high.raw ^= shuffle_bytes(differences_[8 + part], from_raw<Ints>(rest)).raw;
      asm("" : "+x"(low.raw), "+x"(high.raw), "+x"(rest));  // Or all 16 are done first, and spill.
    }
    return from_raw<Ints>(index > 0x7F ? bits_as<Bytes>(high).raw : bits_as<Bytes>(low).raw);
  }

 private:
  Ints differences_[16];
};
#endif

#endif

// AVX2's own gather is slower than this on AMD, and on Intel since its "Downfall" microcode.
template <class Value, class Index>
YOLO_INLINE Vector<Value> gather(const Value* table, const Index* indices) {
#ifdef __AVX2__
  const auto eight = [&](const Index* at) YOLO_LAMBDA {
    const auto entry = [&](int lane) YOLO_LAMBDA {
      float bits = 0;
      __builtin_memcpy(&bits, table + at[lane], sizeof(bits));
      __m256 all = _mm256_set1_ps(bits);
      asm("" : "+x"(all));  // A load that broadcasts, and a blend, need no shuffle unit.
      return all;
    };
    const auto four = [&](int lane) YOLO_LAMBDA {
      return _mm256_blend_ps(_mm256_blend_ps(entry(lane), entry(lane + 1), 0x22),
                             _mm256_blend_ps(entry(lane + 2), entry(lane + 3), 0x88), 0xCC);
    };
    return _mm256_blend_ps(four(0), four(4), 0xF0);
  };
#ifdef __AVX512F__
  return from_raw<Vector<Value> >(
      _mm512_insertf32x8(_mm512_castps256_ps512(eight(indices)), eight(indices + 8), 1));
#else
  return from_raw<Vector<Value> >(eight(indices));
#endif
#else
  return {typename Vector<Value>::Raw{table[indices[0]], table[indices[1]], table[indices[2]],
                                      table[indices[3]]}};
#endif
}

}  // namespace yolo::YOLO_ISA
#endif

namespace yolo::YOLO_ISA {

template <class To, class From>
YOLO_INLINE To same_bits(From x) {
  To to;
  __builtin_memcpy(&to, &x, sizeof(to));
  return to;
}

YOLO_INLINE Floats clamp(Floats x, float lowest, float highest) {
  return min(max(x, splat(lowest)), splat(highest));
}

YOLO_INLINE Floats magnitude(Floats x) {
  return same_bits<Floats>(same_bits<Ints>(x) & splat_ints(0x7FFFFFFF));
}

YOLO_INLINE Floats if_below(Floats x, float limit, Floats then, Floats otherwise) {
  return same_bits<Floats>(if_negative(same_bits<Ints>(x - splat(limit)), same_bits<Ints>(then),
                                       same_bits<Ints>(otherwise)));
}

/// a * b - c * d, for values that fit in 15 bits.
YOLO_INLINE Ints product_change(Ints a, Ints b, Ints c, Ints d) {
#if defined(YOLO_SCALAR) || defined(__ARM_NEON)
  return a * b - c * d;
#else
  const auto pair = [](Ints low, Ints high) YOLO_LAMBDA {
    return same_bits<Shorts>((low & splat_ints(0xFFFF)) + (high << 16));
  };
  return dot_pairs(Ints{}, pair(a, Ints{} - c), pair(b, d));
#endif
}

/// Rounds floats below 2^22 in size, ties to even.
YOLO_INLINE Ints nearest(Floats x) {
  const Floats rounder = splat(0x1.8p23F);
  return same_bits<Ints>(x + rounder) - same_bits<Ints>(rounder);
}

}  // namespace yolo::YOLO_ISA
