// "Vectors" of one lane, in plain C++: what each operation of pixels.hpp means.
#pragma once

#include <cstdint>

#include "simd/unroll.hpp"

namespace yolo::YOLO_ISA {

constexpr int kLanes = 1;
using Floats = float;
using Ints = std::uint32_t;  ///< Signed, but held unsigned so that wrapping is defined.

YOLO_INLINE std::int32_t with_sign(Ints x) { return static_cast<std::int32_t>(x); }
YOLO_INLINE Floats splat(float x) { return x; }
YOLO_INLINE Ints splat_ints(std::int32_t x) { return static_cast<Ints>(x); }
YOLO_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
YOLO_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
YOLO_INLINE Ints if_negative(Ints x, Ints then, Ints otherwise) {
  return with_sign(x) < 0 ? then : otherwise;
}

YOLO_INLINE Floats read(const float* from) { return *from; }
template <class Integer>
YOLO_INLINE Ints read(const Integer* from) {
  return splat_ints(*from);
}
template <class Value, class Lane>
YOLO_INLINE void write(Value* to, Lane x) {
  *to = static_cast<Value>(x);
}

YOLO_INLINE Floats to_floats(Ints x) { return static_cast<float>(with_sign(x)); }
YOLO_INLINE Ints truncate(Floats x) { return splat_ints(static_cast<std::int32_t>(x)); }
YOLO_INLINE Floats quotient(Floats a, Floats b) { return a / b; }
YOLO_INLINE Ints shift_down(Ints x, int bits) { return splat_ints(with_sign(x) >> bits); }

template <int Byte>
YOLO_INLINE Ints byte_of(Ints x) {
  return x >> (8 * Byte) & 0xFF;
}

YOLO_INLINE Ints running_sums(Ints x, Ints& total) { return total += x; }

template <class Value, class Index>
YOLO_INLINE Value gather(const Value* table, const Index* indices) {
  return table[*indices];
}

}  // namespace yolo::YOLO_ISA
