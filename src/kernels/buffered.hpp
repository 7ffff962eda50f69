#pragma once

#include "kernels/common.hpp"

namespace yolo::YOLO_ISA {

/// Collects sums for a writer with long code, and hands them over in runs. So all the kernels call
/// one copy of it, and its chains of dependent instructions overlap even if sums come one by one.
template <class Writer, class Sums>
class Buffered {
 public:
  YOLO_NOINLINE Buffered(const Epilogue& epilogue, const Task& task, int channel)
      : writer_(epilogue, task, channel) {}
  Buffered(const Buffered&) = delete;
  Buffered& operator=(const Buffered&) = delete;
  YOLO_INLINE ~Buffered() { flush(); }

  YOLO_INLINE Sums pool(Sums a, Sums b, Sums c, Sums d) const { return writer_.pool(a, b, c, d); }

  template <int Count, class Place, class Read>
  YOLO_INLINE void put(const Place& pixel, const Read& sums) const {
    static_assert(kRun + Count <= kCapacity);
    const std::ptrdiff_t first = count_;
    YOLO_UNROLL for (int at = 0; at < Count; ++at) {
      pixels_[first + at] = pixel(at);
      sums_[first + at] = sums(at);
    }
    count_ = first + Count;
    if (__builtin_expect(count_ >= kRun, 0)) flush();
  }

 private:
  static constexpr int kRun = 32;
  static constexpr int kCapacity = kRun + 2 * kBatch;

  YOLO_NOINLINE void flush() const {
    const Writer writer = writer_;
    const std::ptrdiff_t count = count_;
    std::ptrdiff_t done = 0;
    for (; done + kBatch <= count; done += kBatch) {
      writer.template put<kBatch>([&](int at) YOLO_LAMBDA { return pixels_[done + at]; },
                                  [&](int at) YOLO_LAMBDA { return sums_[done + at]; });
    }
    for (; done < count; ++done) put_one(writer, pixels_[done], sums_[done]);
    count_ = 0;
  }

  Writer writer_;
  mutable std::ptrdiff_t count_ = 0;
  mutable int pixels_[kCapacity];
  mutable Sums sums_[kCapacity];
};

}  // namespace yolo::YOLO_ISA
