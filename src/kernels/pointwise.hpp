// A 1x1 convolution whose sums are too short for the matrix product's overheads. One vector of
// filters at a time runs along the pixels, and finishes its sums in registers.
// Weights: [vector][word].
#pragma once

#include "kernels/band.hpp"

namespace yolo::YOLO_ISA {

template <class Math, class Writer>
class Pointwise {
 public:
  static void run(const ConvolutionJob& job, const Task& task) {
    View source = source_of<Math>(job, task, task.blocks);
    const int end = task.blocks.end * job.width;
    const int stretch = max(kStretchBytes / static_cast<int>(source.pitch) / kRows, 1) * kRows;
    for (int pixel = task.blocks.begin * job.width; pixel < end; pixel += stretch) {
      for (int vector = task.strips.begin; vector < task.strips.end; ++vector) {
        run_stretch(job, task, source, {pixel, min(pixel + stretch, end)}, vector);
      }
      source.data += stretch * source.pitch;
    }
  }

 private:
  using Operands = typename Math::Operands;

  static constexpr int kRows = 8;
  static constexpr int kStretchBytes = 4 << 10;  // Its inputs and outputs stay in L1.

  YOLO_NOINLINE static void run_stretch(const ConvolutionJob& job, const Task& task,
                                        const View& source, Range pixels, int vector) {
    const Writer writer(job.epilogue, task, vector * kLanes);
    const auto* weights = as<Operands>(job.weights + vector * kWeightBytes<Math> * job.words);
    const int words = job.words;
    const std::ptrdiff_t pitch = source.pitch;
    const std::byte* operands = source.data;
    int pixel = pixels.begin;
    const auto run_tiles = [&](auto rows) YOLO_LAMBDA {
      constexpr int kCount = decltype(rows)::kValue;
      for (; pixel + kCount <= pixels.end; pixel += kCount, operands += kCount * pitch) {
        typename Math::Sums sums[kCount] = {};
        int word = 0;
        do {
          YOLO_UNROLL for (int row = 0; row < kCount; ++row) {
            sums[row] = Math::accumulate(
                sums[row], Math::broadcast(operands + word * kWordBytes + row * pitch),
                weights[word]);
          }
        } while (++word < words);
        constexpr int kAtOnce = min(kCount, kBatch);
        YOLO_UNROLL for (int row = 0; row < kCount; row += kAtOnce) {
          writer.template put<kAtOnce>(rectangle<kAtOnce>(pixel + row),
                                       [&](int at) YOLO_LAMBDA { return sums[row + at]; });
        }
      }
    };
    run_tiles(Constant<kRows>());
    run_tiles(Constant<1>());
  }
};

}  // namespace yolo::YOLO_ISA
