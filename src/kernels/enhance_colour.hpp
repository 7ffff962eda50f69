// The bilateral filter, and the stretch in CIE Lab.
#pragma once

#include "kernels/enhance_levels.hpp"

namespace yolo::YOLO_ISA::enhance {

inline void widen(const std::uint8_t* from, int count, float* to) {
  for (std::ptrdiff_t x = 0; x < count; x += kLanes) write(to + x, to_floats(read(from + x)));
}

inline void weigh(Pixels a, Pixels b, const float* table, float scale, int count, float* weights) {
  for_chunks(count, [&](std::ptrdiff_t start, int chunk) YOLO_LAMBDA {
    std::uint16_t distances[kChunk];
    for (std::ptrdiff_t x = 0; x < chunk; ++x) {
      const auto distance = [&](int channel) YOLO_LAMBDA {
        const std::uint8_t one = line(a, channel)[start + x];
        const std::uint8_t other = line(b, channel)[start + x];
        const std::uint8_t high = one > other ? one : other;
        const std::uint8_t low = one > other ? other : one;
        return static_cast<std::uint8_t>(high - low);
      };
      distances[x] = distance(0) + distance(1) + distance(2);
    }
    for (std::ptrdiff_t x = 0; x < chunk; x += kLanes)
      write(weights + start + x, gather(table, distances + x) * splat(scale));
  });
}

inline void blend(Lines<float> centre, const BilateralTap* taps, int tap_count, int count,
                  Pixels to) {
  for (std::ptrdiff_t x = 0; x < count; x += kTogether * kLanes) {
    Floats totals[kTogether];
    Floats sums[kTogether][3];
    YOLO_UNROLL
    for (int vector = 0; vector < kTogether; ++vector) {
      totals[vector] = splat(1);
      YOLO_UNROLL
      for (int channel = 0; channel < 3; ++channel)
        sums[vector][channel] = read(line(centre, channel) + x + vector * kLanes);
    }
    for (const BilateralTap* tap = taps; tap != taps + tap_count; ++tap) {
      YOLO_UNROLL
      for (int vector = 0; vector < kTogether; ++vector) {
        const Floats weight = read(tap->weights + x + vector * kLanes);
        totals[vector] = totals[vector] + weight;
        YOLO_UNROLL
        for (int channel = 0; channel < 3; ++channel) {
          const Floats level = read(tap->levels + channel * centre.pitch + x + vector * kLanes);
          sums[vector][channel] = sums[vector][channel] + level * weight;
        }
      }
    }
    YOLO_UNROLL
    for (int vector = 0; vector < kTogether; ++vector) {
      const Floats share = quotient(splat(1), totals[vector]);
      YOLO_UNROLL
      for (int channel = 0; channel < 3; ++channel)
        write(line(to, channel) + x + vector * kLanes, nearest(sums[vector][channel] * share));
    }
  }
}

inline void add_shares(const std::uint32_t* shares, Pixels pixels, int count, std::uint32_t* sums) {
  for (std::ptrdiff_t x = 0; x < count; x += kLanes) {
    write(sums + x, gather(shares, line(pixels, 0) + x) +
                        gather(shares + 256, line(pixels, 1) + x) +
                        gather(shares + 512, line(pixels, 2) + x));
  }
}

/// Lab's curve is a cube root, but a straight line below this.
constexpr float kLabKnee = 6.0F / 29;
constexpr float kLabSlope = 1 / (3 * kLabKnee * kLabKnee);
constexpr float kLabFoot = 4.0F / 29;

/// A third of a float's bits is nearly its cube root. A step of Halley's method, which triples the
/// digits, takes that within 3e-5.
YOLO_INLINE Floats cube_root(Floats x) {
  const Floats third = splat(1.0F / 3);
  const Ints bits = truncate(to_floats(same_bits<Ints>(x)) * third) + splat_ints(0x2A5137A0);
  const auto guess = same_bits<Floats>(bits);
  const Floats cube = guess * guess * guess;
  return quotient(guess * (cube + x + x), cube + cube + x);
}

YOLO_INLINE Floats lab_curve(Floats x) {
  return if_below(x, kLabKnee * kLabKnee * kLabKnee, x * splat(kLabSlope) + splat(kLabFoot),
                  cube_root(x));
}

YOLO_INLINE Floats lab_inverse(Floats x) {
  return if_below(x, kLabKnee, (x - splat(kLabFoot)) * splat(1 / kLabSlope), x * x * x);
}

YOLO_INLINE Floats mix(const float (&weights)[3], const Floats (&values)[3]) {
  return values[0] * splat(weights[0]) + values[1] * splat(weights[1]) +
         values[2] * splat(weights[2]);
}

inline void stretch_lab(const LabJob& shared_job, Pixels from, int count, Pixels to) {
  const LabJob job = shared_job;  // Stores of bytes might otherwise change it.
  for_chunks(count, [&](std::ptrdiff_t start, int chunk) YOLO_LAMBDA {
    alignas(Floats) float xyz[3][kChunk];
    alignas(Floats) std::int32_t steps[3][kChunk];
    for (std::ptrdiff_t x = 0; x < chunk; x += kLanes) {
      Floats light[3];
      YOLO_UNROLL
      for (int channel = 0; channel < 3; ++channel)
        light[channel] = gather(job.decode, line(from, channel) + start + x);
      YOLO_UNROLL
      for (int axis = 0; axis < 3; ++axis) write(xyz[axis] + x, mix(job.to_xyz[axis], light));
    }
    for (float* axis : xyz)
      map_vectors(chunk, axis,
                  [&](std::ptrdiff_t x) YOLO_LAMBDA { return lab_curve(read(axis + x)); });
    for (std::ptrdiff_t x = 0; x < chunk; x += kLanes) {
      const Floats y = read(xyz[1] + x);
      const Floats lightness = (y * splat(116) - splat(16 + job.lowest)) * splat(job.gain);
      const Floats new_y = clamp(lightness, 0, 100) * splat(1.0F / 116) + splat(kLabFoot);
      const auto stretch = [&](float* axis, float unit) YOLO_LAMBDA {
        const Floats chroma = read(axis + x) - y;
        const Floats size = magnitude(chroma) * splat(unit) - splat(64);
        Floats gain = splat(job.chroma[0]);
        YOLO_UNROLL
        for (int term = 1; term < 5; ++term) gain = gain * size + splat(job.chroma[term]);
        write(axis + x, new_y + chroma * gain);
      };
      stretch(xyz[0], 500);
      stretch(xyz[2], 200);
      write(xyz[1] + x, new_y);
    }
    for (std::ptrdiff_t x = 0; x < chunk; x += kLanes) {
      Floats axes[3];
      YOLO_UNROLL
      for (int axis = 0; axis < 3; ++axis) axes[axis] = lab_inverse(read(xyz[axis] + x));
      YOLO_UNROLL
      for (int channel = 0; channel < 3; ++channel) {
        const Floats light = clamp(mix(job.to_rgb[channel], axes), 0, 1);
        const Floats bias = splat(kEncodeBias);
        write(steps[channel] + x,
              shift_down(same_bits<Ints>(light + bias) - same_bits<Ints>(bias), kEncodeShift));
      }
    }
    for (int channel = 0; channel < 3; ++channel) {
      std::uint8_t* levels = line(to, channel) + start;
      for (std::ptrdiff_t x = 0; x < chunk; x += kLanes)
        write(levels + x, gather(job.encode, steps[channel] + x));
    }
  });
}

}  // namespace yolo::YOLO_ISA::enhance
