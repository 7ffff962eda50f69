// What the kernel templates need to know about floats: how to load and multiply them, and how a sum
// becomes an output.
#pragma once

#include <type_traits>

#include "kernels/buffered.hpp"
#include "kernels/curves.hpp"

namespace yolo::YOLO_ISA {

/// Applies an epilogue to one vector of output channels, and stores it.
template <class Activate>
class FloatWriter {
 public:
  YOLO_INLINE FloatWriter(const Epilogue& epilogue, const Task& task, int channel)
      : bias_(load(as<float>(epilogue.constants) + channel, first_lanes(kLanes))),
        activate_(epilogue, channel),
        second_curve_(epilogue.second_curve),
        mask_(first_lanes(task.output.channels - channel)),
        output_(task.output.data + channel * kWordBytes),
        output_pitch_(task.output.pitch),
        residual_(epilogue.residual ? task.other.data + channel * kWordBytes : nullptr),
        residual_pitch_(task.other.pitch) {}

  /// The sum that stands for four that are pooled.
  YOLO_INLINE Floats pool(Floats a, Floats b, Floats c, Floats d) const {
    const Floats highest = max(max(a, b), max(c, d));
    if constexpr (std::is_same_v<Activate, Prelu>) {
      return activate_.stronger(highest, min(min(a, b), min(c, d)), bias_);
    } else {
      return highest;
    }
  }

  /// Writes `sums(at)` to `pixel(at)`, for each `at` below Count.
  template <int Count, class Place, class Read>
  YOLO_INLINE void put(const Place& pixel, const Read& sums) const {
    Floats values[Count];
    YOLO_UNROLL for (int at = 0; at < Count; ++at) values[at] = activate_(sums(at) + bias_);
    with_mask(mask_, kLanes, [&](Mask mask) YOLO_LAMBDA {
      if (residual_ != nullptr) {
        YOLO_UNROLL for (int at = 0; at < Count; ++at) {
          values[at] = Ramp(second_curve_)(
              values[at] + load(as<float>(residual_ + pixel(at) * residual_pitch_), loose(mask)));
        }
      }
      YOLO_UNROLL for (int at = 0; at < Count; ++at)
          store(as<float>(output_ + pixel(at) * output_pitch_), values[at], mask);
    });
  }

 private:
  Floats bias_;
  Activate activate_;
  Curve second_curve_;
  Mask mask_;
  std::byte* output_;
  std::ptrdiff_t output_pitch_;
  const std::byte* residual_;
  std::ptrdiff_t residual_pitch_;
};

struct FloatMath {
  using Value = float;      ///< As tensors hold it.
  using Operand = float;    ///< As a band holds it.
  using Operands = Floats;  ///< A word in each lane.
  using Sums = Floats;
  using Multiplier = FloatMath;  ///< Whose matrix product serves.
  static constexpr int kWordValues = 1;
  static constexpr bool kCentres = false;
  static constexpr bool kSplitsWords = false;
  static constexpr bool kMultipliesByLane = kHasLanes;
  static constexpr bool kIsInteger = false;
  static constexpr bool kHasWinograd = true;

  struct Writers {
    using Quick = FloatWriter<Ramp>;
    using General = Buffered<FloatWriter<Smooth>, Floats>;
    using Sloped = FloatWriter<Prelu>;
    static bool quick_suits(const Epilogue& epilogue) {
      return epilogue.curve.kind == Curve::Kind::kRamp;
    }
  };

  /// As many channels as the operands of a vector's words. Lanes past the mask may hold anything.
  YOLO_INLINE static Operands load_packed(const Value* from, Mask mask) {
    return load(from, loose(mask));
  }
  /// One channel for each sum, as the first operand of its word.
  YOLO_INLINE static Operands load_lanes(const Value* from, Mask mask) {
    return load(from, loose(mask));
  }
  YOLO_INLINE static Operands broadcast(const std::byte* word) { return splat(*as<float>(word)); }
  YOLO_INLINE static Sums accumulate(Sums sums, Operands a, Operands b) {
    return multiply_add(a, b, sums);
  }

  /// Winograd's transforms have whole coefficients, and so yield 576 times the sum.
  YOLO_INLINE static Operands after_input_transform(int /*y*/, int /*x*/, Operands value) {
    return value;
  }
  YOLO_INLINE static Operands before_filter_transform(Operands x) { return x * splat(1.F / 576); }
  YOLO_INLINE static Sums after_output_transform(Sums x) { return x; }
};

}  // namespace yolo::YOLO_ISA
