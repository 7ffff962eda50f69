// From 32-bit sums to the integers of a tensor. Both writers first clamp a sum to where the output
// saturates, which bounds every product after that.
#pragma once

#include "kernels/common.hpp"

namespace yolo::YOLO_ISA {

YOLO_INLINE Ints clamp(Ints x, Ints lowest, Ints highest) { return min(max(x, lowest), highest); }

template <class Value>
class IntegerWriter {
 public:
  /// The sum that stands for four that are pooled.
  YOLO_INLINE static Ints pool(Ints a, Ints b, Ints c, Ints d) { return max(max(a, b), max(c, d)); }

 protected:
  YOLO_INLINE IntegerWriter(const Epilogue& epilogue, const Task& task, int channel)
      : constants_(as<ChannelConstants<Ints>>(epilogue.constants)[channel / kLanes]),
        mask_(first_lanes(task.output.channels - channel)),
        output_(task.output.data + channel * sizeof(Value)),
        pitch_(task.output.pitch) {}

  YOLO_INLINE Ints bounded(Ints sums) const {
    return clamp(sums + constants_.bias, constants_.lowest_sum, constants_.highest_sum);
  }
  YOLO_INLINE Ints multiplier(Ints sums) const {
    return if_negative(sums, constants_.negative_multiplier, constants_.multiplier);
  }
  template <int Count, class Place, class Lanes>
  YOLO_INLINE void write(const Place& pixel, const Lanes (&values)[Count]) const {
    with_mask(mask_, kLanes, [&](Mask mask) YOLO_LAMBDA {
      YOLO_UNROLL for (int at = 0; at < Count; ++at)
          store(as<Value>(output_ + pixel(at) * pitch_), values[at], mask);
    });
  }

  ChannelConstants<Ints> constants_;

 private:
  Mask mask_;
  std::byte* output_;
  std::ptrdiff_t pitch_;
};

/// For an epilogue whose products fit in 32 bits, and need no clamp afterwards. Doubled multipliers
/// leave each result in the top byte.
template <class Value>
class NarrowWriter : public IntegerWriter<Value> {
 public:
  YOLO_INLINE NarrowWriter(const Epilogue& epilogue, const Task& task, int channel)
      : IntegerWriter<Value>(epilogue, task, channel),
        offset_((this->constants_.zero << (kNarrowShift + 1)) + splat_ints(1 << kNarrowShift)) {
    static_assert(kNarrowShift + 1 == 24);
    this->constants_.multiplier = this->constants_.multiplier << 1;
    this->constants_.negative_multiplier = this->constants_.negative_multiplier << 1;
  }

  template <int Count, class Place, class Read>
  YOLO_INLINE void put(const Place& pixel, const Read& sums) const {
    TopBytes values[Count];
    YOLO_UNROLL for (int at = 0; at < Count; ++at) {
      const Ints sum = this->bounded(sums(at));
      values[at] = {sum * this->multiplier(sum) + offset_};
    }
    this->write(pixel, values);
  }

 private:
  Ints offset_;
};

template <class Value>
class WideWriter : public IntegerWriter<Value> {
 public:
  YOLO_INLINE WideWriter(const Epilogue& epilogue, const Task& task, int channel)
      : IntegerWriter<Value>(epilogue, task, channel), rescaling_(epilogue.rescaling) {}

  template <int Count, class Place, class Read>
  YOLO_INLINE void put(const Place& pixel, const Read& sums) const {
    const ChannelConstants<Ints>& constants = this->constants_;
    Ints values[Count];
    YOLO_UNROLL for (int at = 0; at < Count; ++at) {
      const Ints sum = this->bounded(sums(at));
      values[at] = multiply_shift(sum, this->multiplier(sum), rescaling_.shift);
    }
    if (rescaling_.table != nullptr) {
      YOLO_UNROLL for (Ints& value : values) value =
          multiply_shift(interpolate(value), constants.table_multiplier, rescaling_.table_shift);
    }
    YOLO_UNROLL for (Ints& value : values) value =
        clamp(value, constants.lowest, constants.highest) + constants.zero;
    this->write(pixel, values);
  }

 private:
  YOLO_INLINE Ints interpolate(Ints arguments) const {
    constexpr int kSegment = 1 << kTableSegmentBits;
    const Ints positions =
        clamp(arguments, splat_ints(-32768), splat_ints(32767)) + splat_ints(32768);
    const Ints along = positions & splat_ints(kSegment - 1);
    return dot_pairs(Ints{}, gather_pairs(rescaling_.table, positions >> kTableSegmentBits),
                     bits_as<Shorts>((along << 16) + splat_ints(kSegment) - along));
  }

  Rescaling rescaling_;
};

}  // namespace yolo::YOLO_ISA
