#pragma once

#include "kernels/common.hpp"

namespace yolo::YOLO_ISA {

/// Keeps a long writer's code out of the kernels, so that they all call one copy of it.
template <class Writer>
class Outlined {
 public:
  YOLO_NOINLINE Outlined(const Epilogue& epilogue, const Task& task, int channel)
      : writer_(epilogue, task, channel) {}

  template <class Sums>
  YOLO_INLINE Sums pool(Sums a, Sums b, Sums c, Sums d) const {
    return writer_.pool(a, b, c, d);
  }

  template <int Count, class Place, class Read>
  YOLO_INLINE void put(const Place& pixel, const Read& sums) const {
    int pixels[Count];
    decltype(sums(0)) values[Count];
    YOLO_UNROLL for (int at = 0; at < Count; ++at) {
      pixels[at] = pixel(at);
      values[at] = sums(at);
    }
    write(pixels, values);
  }

 private:
  template <int Count, class Sums>
  YOLO_NOINLINE void write(const int (&pixels)[Count], const Sums (&values)[Count]) const {
    writer_.template put<Count>([&](int at) YOLO_LAMBDA { return pixels[at]; },
                                [&](int at) YOLO_LAMBDA { return values[at]; });
  }

  Writer writer_;
};

}  // namespace yolo::YOLO_ISA
