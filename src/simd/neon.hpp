// NEON on AArch64 and ARMv7, and the dot products of ARMv8.2 if the flags allow them.
#pragma once

#include <arm_neon.h>

#define YOLO_VECTOR_BYTES 16
#include "simd/partial.hpp"
#include "simd/vectors.hpp"

namespace yolo::YOLO_ISA {

#ifdef __aarch64__
constexpr int kRegisters = 32;
constexpr Tiles kTiles = {2, 8, 8};
#else
constexpr int kRegisters = 16;
constexpr Tiles kTiles = {2, 4, 6};
#endif

#if defined(__ARM_FEATURE_DOTPROD)
constexpr Costs kCosts = {0.6, 2, 0.6, 0.2, 200, 8, 4, 2, 512 << 10};  // A Cortex-A76's.
#elif defined(__aarch64__)
constexpr Costs kCosts = {1.25, 2.25, 0, 0.5, 450, 16, 10, 2, 256 << 10};  // A Cortex-A53's.
#else
constexpr Costs kCosts = {2.75, 4.5, 0, 1, 700, 16, 16, 1.4, 256 << 10};  // A Cortex-A9's.
#endif

YOLO_INLINE float32x4_t native(Floats x) { return reinterpret_cast<float32x4_t>(x.raw); }
YOLO_INLINE int32x4_t native(Ints x) { return reinterpret_cast<int32x4_t>(x.raw); }
YOLO_INLINE int16x8_t native(Shorts x) { return reinterpret_cast<int16x8_t>(x.raw); }

/// An in-order core gains by running a batch of loads or stores without a branch in each.
template <class Action>
YOLO_INLINE void with_mask(Mask mask, int lanes, const Action& action) {
  if (__builtin_expect(mask.lanes >= lanes, 1)) return action(Mask{lanes});
  action(mask);
}

YOLO_INLINE Mask loose(Mask mask) { return mask; }

/// `Size` bytes (4, 8 or 16), of which only the first `bytes` are read.
template <int Size>
YOLO_INLINE auto load_low(const void* from, int bytes) {
  const auto* source = static_cast<const std::uint8_t*>(from);
  const auto whole = [](const std::uint8_t* at) YOLO_LAMBDA {
    if constexpr (Size == 16) {
      return vld1q_u8(at);
    } else if constexpr (Size == 8) {
      return vld1_u8(at);
    } else {
      std::uint32_t word = 0;
      __builtin_memcpy(&word, at, sizeof(word));
      return vreinterpret_u8_u32(vdup_n_u32(word));
    }
  };
  if (__builtin_expect(bytes >= Size, 1)) return whole(source);
  std::uint8_t few[Size] = {};
  copy_few<Size / 2>(reinterpret_cast<char*>(few), static_cast<const char*>(from), bytes);
  return whole(few);
}

template <int Size, class Register>
YOLO_INLINE void store_low(void* to, Register x, int bytes) {
  if (__builtin_expect(bytes < Size, 0)) {
    const Register copy = x;
    copy_few<Size / 2>(static_cast<char*>(to), reinterpret_cast<const char*>(&copy), bytes);
  } else if constexpr (Size == 16) {
    vst1q_u8(static_cast<std::uint8_t*>(to), reinterpret_cast<uint8x16_t>(x));
  } else if constexpr (Size == 8) {
    vst1_u8(static_cast<std::uint8_t*>(to), reinterpret_cast<uint8x8_t>(x));
  } else {
    const std::uint32_t word = vget_lane_u32(reinterpret_cast<uint32x2_t>(x), 0);
    __builtin_memcpy(to, &word, sizeof(word));
  }
}

YOLO_INLINE Floats load(const float* from, Mask mask) {
  return from_raw<Floats>(load_low<16>(from, mask.lanes * 4));
}
YOLO_INLINE void store(float* to, Floats x, Mask mask) {
  store_low<16>(to, native(x), mask.lanes * 4);
}

/// One value for each lane of Ints.
struct Narrows {
  int16x4_t raw;
};
YOLO_INLINE Narrows load_narrows(const std::uint8_t* from, Mask mask) {
  return {vreinterpret_s16_u16(vget_low_u16(vmovl_u8(load_low<4>(from, mask.lanes))))};
}
YOLO_INLINE Narrows load_narrows(const std::int16_t* from, Mask mask) {
  return {vreinterpret_s16_u8(load_low<8>(from, mask.lanes * 2))};
}

template <class Value>
YOLO_INLINE Ints load(const Value* from, Mask mask) {
  return from_raw<Ints>(vmovl_s16(load_narrows(from, mask).raw));
}
template <int Byte>
YOLO_INLINE uint8x8_t byte_of_each(Ints x) {
  const uint8x16_t bytes = vreinterpretq_u8_s32(native(x));
  const uint8x8_t places = vcreate_u8(0x0C080400 + 0x01010101 * Byte);
#ifdef __aarch64__
  return vqtbl1_u8(bytes, places);
#else
  return vtbl2_u8({{vget_low_u8(bytes), vget_high_u8(bytes)}}, places);
#endif
}
YOLO_INLINE void store(std::uint8_t* to, Ints x, Mask mask) {
  store_low<4>(to, byte_of_each<0>(x), mask.lanes);
}
YOLO_INLINE void store(std::uint8_t* to, TopBytes x, Mask mask) {
  store_low<4>(to, byte_of_each<3>(x.lanes), mask.lanes);
}
YOLO_INLINE void store(std::int16_t* to, Ints x, Mask mask) {
  store_low<8>(to, vmovn_s32(native(x)), mask.lanes * 2);
}

YOLO_INLINE Shorts load_shorts(const std::uint8_t* from, Mask mask) {
  return from_raw<Shorts>(vmovl_u8(load_low<8>(from, mask.lanes)));
}
YOLO_INLINE Shorts load_shorts(const std::int16_t* from, Mask mask) {
  return from_raw<Shorts>(load_low<16>(from, mask.lanes * 2));
}
YOLO_INLINE void store(std::uint8_t* to, Shorts x, Mask mask) {
  store_low<8>(to, vmovn_s16(native(x)), mask.lanes);
}
YOLO_INLINE void store(std::int16_t* to, Shorts x, Mask mask) {
  store_low<16>(to, native(x), mask.lanes * 2);
}

#ifdef __aarch64__
YOLO_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
  return from_raw<Floats>(vfmaq_f32(native(sum), native(a), native(b)));
}
YOLO_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles sum) {
  return {vfmaq_f64(sum.raw, a.raw, b.raw)};
}
YOLO_INLINE Floats min(Floats a, Floats b) {
  return from_raw<Floats>(vminnmq_f32(native(a), native(b)));
}
YOLO_INLINE Floats max(Floats a, Floats b) {
  return from_raw<Floats>(vmaxnmq_f32(native(a), native(b)));
}
YOLO_INLINE Doubles min(Doubles a, Doubles b) { return {vminnmq_f64(a.raw, b.raw)}; }
YOLO_INLINE Doubles max(Doubles a, Doubles b) { return {vmaxnmq_f64(a.raw, b.raw)}; }
YOLO_INLINE Ints floor(Floats x) { return from_raw<Ints>(vcvtmq_s32_f32(native(x))); }
#else
// This NEON flushes denormals, so the compiler uses it for floats only where it is asked by name.
YOLO_INLINE Floats operator+(Floats a, Floats b) {
  return from_raw<Floats>(vaddq_f32(native(a), native(b)));
}
YOLO_INLINE Floats operator-(Floats a, Floats b) {
  return from_raw<Floats>(vsubq_f32(native(a), native(b)));
}
YOLO_INLINE Floats operator*(Floats a, Floats b) {
  return from_raw<Floats>(vmulq_f32(native(a), native(b)));
}
YOLO_INLINE Floats operator/(Floats a, Floats b) {
  float32x4_t inverse = vrecpeq_f32(native(b));
  for (int step = 0; step < 2; ++step)
    inverse = vmulq_f32(inverse, vrecpsq_f32(native(b), inverse));
  return a * from_raw<Floats>(inverse);
}
// The Cortex-A9 has no fused one.
YOLO_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
  return from_raw<Floats>(vmlaq_f32(native(sum), native(a), native(b)));
}
YOLO_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles sum) { return a * b + sum; }
// In assembly, because GCC does the intrinsic one lane at a time, on the scalar unit.
YOLO_INLINE uint32x4_t is_greater(float32x4_t a, float32x4_t b) {
  uint32x4_t mask;
  asm("vcgt.f32 %q0, %q1, %q2" : "=w"(mask) : "w"(a), "w"(b));
  return mask;
}
YOLO_INLINE Floats min(Floats a, Floats b) {
  return from_raw<Floats>(vbslq_f32(is_greater(native(b), native(a)), native(a), native(b)));
}
YOLO_INLINE Floats max(Floats a, Floats b) {
  return from_raw<Floats>(vbslq_f32(is_greater(native(a), native(b)), native(a), native(b)));
}
YOLO_INLINE Ints floor(Floats x) {
  const int32x4_t whole = vcvtq_s32_f32(native(x));
  return from_raw<Ints>(whole) + from_raw<Ints>(is_greater(vcvtq_f32_s32(whole), native(x)));
}
#endif

YOLO_INLINE Ints dot_pairs(Ints sums, Shorts a, Shorts b) {
  const int32x4_t low = vmull_s16(vget_low_s16(native(a)), vget_low_s16(native(b)));
  const int32x4_t high = vmull_s16(vget_high_s16(native(a)), vget_high_s16(native(b)));
  const int32x4x2_t pairs = vuzpq_s32(low, high);
  return sums + from_raw<Ints>(pairs.val[0]) + from_raw<Ints>(pairs.val[1]);
}

// NEON widens half a register at a time. So packed weights have each pair's first values in their
// low half, and the second ones in their high half.
#define YOLO_SPLITS_PAIRS
struct Pair {
  int16x4_t raw;
};
YOLO_INLINE Pair load_pair(const void* from) { return {vreinterpret_s16_u8(load_low<4>(from, 4))}; }
YOLO_INLINE Ints dot_pairs(Ints sums, Pair a, Shorts weights) {
  const int32x4_t first = vmlal_lane_s16(native(sums), vget_low_s16(native(weights)), a.raw, 0);
#ifdef __aarch64__
  return from_raw<Ints>(vmlal_high_lane_s16(first, native(weights), a.raw, 1));
#else
  return from_raw<Ints>(vmlal_lane_s16(first, vget_high_s16(native(weights)), a.raw, 1));
#endif
}
YOLO_INLINE Ints dot_pairs(Ints sums, Narrows firsts, Shorts weights) {
  return from_raw<Ints>(vmlal_s16(native(sums), firsts.raw, vget_low_s16(native(weights))));
}

/// Adds one lane of `values` times the weights, or for shorts one half of them. ARMv7 has too few
/// registers to gain by it.
#ifdef __aarch64__
constexpr bool kHasLanes = true;
// Volatile, or GCC would put the steps of one sum together, and wait for each.
template <int Lane, int Half>
YOLO_INLINE Floats multiply_lane(Floats sums, Floats values, Floats weights) {
  // Given the intrinsic, it copies a lane that is used twice into a vector, and spills that.
  asm volatile("fmla %0.4s, %1.4s, %2.s[%3]"
               : "+w"(sums.raw)
               : "w"(weights.raw), "w"(values.raw), "n"(Lane));
  return sums;
}
template <int Lane, int Half>
YOLO_INLINE Ints multiply_lane(Ints sums, Shorts values, Shorts weights) {
  sums = from_raw<Ints>(
      Half == 0 ? vmlal_laneq_s16(native(sums), vget_low_s16(native(weights)), native(values), Lane)
                : vmlal_high_laneq_s16(native(sums), native(weights), native(values), Lane));
  asm volatile("" : "+w"(sums.raw));
  return sums;
}
#else
constexpr bool kHasLanes = false;
template <int Lane, int Half>
void multiply_lane() = delete;
#endif

#ifdef __ARM_FEATURE_DOTPROD
#define YOLO_HAS_QUADS
constexpr bool kQuadsAreSigned = true;
YOLO_INLINE Ints dot_quads(Ints sums, Ints a, Ints b) {
  return from_raw<Ints>(
      vdotq_s32(native(sums), vreinterpretq_s8_s32(native(a)), vreinterpretq_s8_s32(native(b))));
}
#endif

YOLO_INLINE Ints multiply_shift(Ints a, Ints b, int shift) {
  const auto scaled = [&](int32x2_t x, int32x2_t y) YOLO_LAMBDA {
    return vmovn_s64(vrshlq_s64(vmull_s32(x, y), vdupq_n_s64(-shift)));
  };
  return from_raw<Ints>(vcombine_s32(scaled(vget_low_s32(native(a)), vget_low_s32(native(b))),
                                     scaled(vget_high_s32(native(a)), vget_high_s32(native(b)))));
}

YOLO_INLINE Shorts gather_pairs(const std::int16_t* table, Ints index) {
  const auto pair = [&](int lane) YOLO_LAMBDA {
    std::uint32_t word = 0;
    __builtin_memcpy(&word, table + index.raw[lane], sizeof(word));
    return word;
  };
  return from_raw<Shorts>(Ints::Raw{pair(0), pair(1), pair(2), pair(3)});
}

}  // namespace yolo::YOLO_ISA
