// Shortcuts and channel scaling that no convolution could absorb, and quantising the input.
#pragma once

#include "kernels/common.hpp"

namespace yolo::YOLO_ISA {

/// Writes `combine(a, b, vector)` of the task's two operands. The second may have fewer channels,
/// which count as zeros, or be a single pixel, which is repeated.
template <class Math, class Writer, class Combine>
YOLO_INLINE void combine_rows(const ElementwiseJob& job, const Task& task, const Combine& combine) {
  using Value = typename Math::Value;
  const View input = task.input;
  const View other = task.other;
  const std::ptrdiff_t step = job.step * other.pitch;
  for (int y = task.blocks.begin; y < task.blocks.end; ++y) {
    for (int channel = 0; channel < input.channels; channel += kLanes) {
      const Writer writer(job.epilogue, task, channel);
      const Mask mask = loose(first_lanes(input.channels - channel));
      const int shared = max(min(other.channels, input.channels) - channel, 0);
      // An integer that is not shared has a weight of 0.
      const Mask other_mask = Math::kIsInteger ? loose(first_lanes(shared)) : first_lanes(shared);
      const std::byte* a = pixel_at(input, y, 0) + channel * sizeof(Value);
      const std::byte* b =
          pixel_at(other, y * job.step, 0) + (shared > 0 ? channel : 0) * sizeof(Value);
      put_run(writer, y * input.width, input.width, [&](int x) YOLO_LAMBDA {
        return combine(load(as<Value>(a + x * input.pitch), mask),
                       load(as<Value>(b + x * step), other_mask), channel / kLanes);
      });
    }
  }
}

template <class Math, class Writer>
struct Add {
  static void run(const ElementwiseJob& job, const Task& task) {
    const auto* weights = as<Shorts>(job.operands);
    combine_rows<Math, Writer>(
        job, task, [=](auto a, auto b, [[maybe_unused]] int vector) YOLO_LAMBDA {
          if constexpr (Math::kIsInteger) {
            return dot_pairs(Ints{}, bits_as<Shorts>((a & splat_ints(0xFFFF)) + (b << 16)),
                             weights[vector]);
          } else {
            if (weights == nullptr) return a + b;
            const auto* pair = weights + std::ptrdiff_t{2} * vector;
            return multiply_add(a, bits_as<Floats>(pair[0]), b * bits_as<Floats>(pair[1]));
          }
        });
  }
};

template <class Math, class Writer>
struct Multiply {
  static void run(const ElementwiseJob& job, const Task& task) {
    const auto* zeros = as<Ints>(job.operands);
    combine_rows<Math, Writer>(
        job, task, [=](auto a, auto b, [[maybe_unused]] int vector) YOLO_LAMBDA {
          if constexpr (Math::kIsInteger) {
            return (a - (zeros[vector] << 16 >> 16)) * (b - (zeros[vector] >> 16));
          } else {
            return a * b;
          }
        });
  }
};

/// Neither tensor has gaps between its pixels.
template <class Value>
void quantize(const QuantizeJob& job, const Task& task) {
  const float* from = as<float>(pixel_at(task.input, task.blocks.begin, 0));
  Value* to = as<Value>(pixel_at(task.output, task.blocks.begin, 0));
  const int count = (task.blocks.end - task.blocks.begin) * task.input.width * task.input.channels;
  const Floats gain = splat(job.gain);
  const Floats lowest = splat(job.lowest);
  const Floats highest = splat(job.highest);
  const Ints zero = splat_ints(job.zero);
  const auto convert = [&](int at, Mask mask) YOLO_LAMBDA {
    const Floats steps = min(max(load(from + at, mask) * gain, lowest), highest);
    // Adding a half could round; doubling cannot.
    return ((floor(steps + steps) + splat_ints(1)) >> 1) + zero;
  };
  for_vectors<kLanes>(count, convert, [&](int at, Ints values, Mask mask) YOLO_LAMBDA {
    store(to + at, values, mask);
  });
}

}  // namespace yolo::YOLO_ISA
