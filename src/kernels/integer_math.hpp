// What the kernel templates need to know about integers; see float_math.hpp for the names. Sums
// wrap, and the planner has proved that those which matter do not.
#pragma once

#include <type_traits>

#include "kernels/buffered.hpp"
#include "kernels/integer_writers.hpp"

namespace yolo::YOLO_ISA {

template <class Stored>
struct IntegerMath {
  using Value = Stored;
  using Sums = Ints;
  static constexpr bool kIsInteger = true;

  struct Writers {
    using General = Buffered<WideWriter<Value>, Ints>;
    using Quick = std::conditional_t<sizeof(Value) == 1, NarrowWriter<Value>, General>;
    static bool quick_suits(const Epilogue& epilogue) { return epilogue.rescaling.narrow; }
  };

  YOLO_INLINE static Ints splat_word(const std::byte* word) {
    std::int32_t bits = 0;
    __builtin_memcpy(&bits, word, sizeof(bits));
    return splat_ints(bits);
  }
};

/// Two 16-bit operands in a word. Bytes are widened: x86's older byte product would saturate.
template <class Value>
struct PairMath : IntegerMath<Value> {
  using Operand = std::int16_t;
  using Operands = Shorts;
  using Multiplier = PairMath<std::int16_t>;
  static constexpr int kWordValues = 2;
  static constexpr bool kCentres = false;
  static constexpr bool kMultipliesByLane = kHasLanes;
  static constexpr bool kHasWinograd = sizeof(Value) == 1;

  YOLO_INLINE static Shorts load_packed(const Value* from, Mask mask) {
    return load_shorts(from, loose(mask));
  }

#ifdef YOLO_SPLITS_PAIRS
  static constexpr bool kSplitsWords = true;
  YOLO_INLINE static Narrows load_lanes(const Value* from, Mask mask) {
    return load_narrows(from, mask);
  }
  YOLO_INLINE static Pair broadcast(const std::byte* word) { return load_pair(word); }
#else
  static constexpr bool kSplitsWords = false;
  YOLO_INLINE static Shorts load_lanes(const Value* from, Mask mask) {
    return bits_as<Shorts>(load(from, loose(mask)));
  }
  YOLO_INLINE static Shorts broadcast(const std::byte* word) {
    return bits_as<Shorts>(PairMath::splat_word(word));
  }
#endif
  template <class Loaded>
  YOLO_INLINE static Ints accumulate(Ints sums, Loaded operands, Shorts weights) {
    return dot_pairs(sums, operands, weights);
  }

  /// The offset of all 36 bytes comes out at one position, 36 times as large.
  YOLO_INLINE static Shorts after_input_transform(int y, int x, Shorts value) {
    return y == 1 && x == 1 ? value - splat_shorts(36 * kByteOffset) : value;
  }
  YOLO_INLINE static Shorts before_filter_transform(Shorts x) {
    return x - splat_shorts(kByteOffset);
  }
  /// 576 is 9 * 64, and this is the inverse of 9 modulo 2^32: exact for sums below 2^25.
  YOLO_INLINE static Ints after_output_transform(Ints x) {
    return (x * splat_ints(0x38E38E39)) >> 6;
  }
};

#ifdef YOLO_HAS_QUADS
/// Four bytes in a word.
struct DenseByteMath : IntegerMath<std::uint8_t> {
  using Operand = std::uint8_t;
  using Operands = Ints;
  using Multiplier = DenseByteMath;
  static constexpr int kWordValues = 4;
  static constexpr bool kCentres = kQuadsAreSigned;
  static constexpr bool kMultipliesByLane = false;
  static constexpr bool kSplitsWords = false;

  YOLO_INLINE static Ints broadcast(const std::byte* word) { return splat_word(word); }
  YOLO_INLINE static Ints accumulate(Ints sums, Ints a, Ints b) { return dot_quads(sums, a, b); }
};
#else
using DenseByteMath = PairMath<std::uint8_t>;
#endif

#ifdef YOLO_HAS_FACTORS
/// Four bytes in three instructions, where PairMath takes four. The first adds products in pairs,
/// and would saturate unless the pair's weights are small; so a large pair is halved, and the
/// second instruction, which has to widen anyway, doubles it again.
struct FactoredByteMath : IntegerMath<std::uint8_t> {
  using Operand = std::uint8_t;
  struct Operands {
    Ints bytes;
    Shorts factors;
  };
  using Multiplier = FactoredByteMath;
  static constexpr int kWordValues = 4;
  static constexpr bool kCentres = false;
  static constexpr bool kMultipliesByLane = false;
  static constexpr bool kSplitsWords = false;

  YOLO_INLINE static Ints broadcast(const std::byte* word) { return splat_word(word); }
  YOLO_INLINE static Ints accumulate(Ints sums, Ints operands, const Operands& weights) {
    return dot_pairs(sums, multiply_pairs(operands, weights.bytes), weights.factors);
  }
};
#else
using FactoredByteMath = void;
#endif

}  // namespace yolo::YOLO_ISA
