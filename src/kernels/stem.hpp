// The 3x3 convolution of a colour image. Its sums are too short for the matrix product's overheads;
// here every address is a constant, and one load serves all the windows that overlap it.
// Weights: [vector][tap][word of the pixel].
#pragma once

#include "kernels/band.hpp"
#include "kernels/stem_winograd.hpp"

namespace yolo::YOLO_ISA {

template <class Math, class Writer>
class Stem {
 public:
  static void run(const ConvolutionJob& job, const Task& task) {
    const int side = job.epilogue.pool ? 2 : 1;
    const int first = task.blocks.begin * side;
    const int end = min(task.blocks.end * side, job.height);
    if constexpr (kLanes == 8 && !Math::kIsInteger) {  // Where it is known to pay.
      if (StemWinograd<Writer>::suits(job.window))
        return StemWinograd<Writer>::run(job, task, {first, end});
    }
    const View band = source_of<Math>(job, task, {first, end + (end - first) % 2});
    for (int y = first; y < end; y += 2) {
      const std::byte* source = pixel_at(band, (y - first) * job.window.y.stride, 0);
      for (int vector = task.strips.begin; vector < task.strips.end; ++vector) {
        with_constant<2>(job.window.x.stride, [&](auto stride) {
          run_pair<decltype(stride)::kValue>(job, task, source, {y, min(y + 2, end)}, vector);
        });
      }
    }
  }

 private:
  using Operands = typename Math::Operands;
  using Sums = typename Math::Sums;

  static constexpr int kWords = parts_of(3, Math::kWordValues);
  static constexpr std::ptrdiff_t kPixelBytes = 3 * sizeof(typename Math::Operand);
  // Eight sums only just cover the latency of fused multiply-adds, which spare a register for more.
  static constexpr int kColumns = kLanes == 16                       ? kMaxStemColumns
                                  : kLanes == 8 && !Math::kIsInteger ? 6
                                                                     : 4;

  // Two rows of outputs, of which `lines` may keep only the first.
  template <int Stride>
  YOLO_NOINLINE static void run_pair(const ConvolutionJob& job, const Task& task,
                                     const std::byte* source, Range lines, int vector) {
    const auto* weights = as<Operands>(job.weights + vector * kWeightBytes<Math> * job.words);
    const std::ptrdiff_t line_bytes = job.band.width * job.band.pitch;
    const Writer writer(job.epilogue, task, vector * kLanes);
    const bool pool = job.epilogue.pool;
    const int width = job.width;
    const int origin = (pool ? lines.begin / 2 : lines.begin) * task.output.width;

    for (int x = 0; x < width; x += kColumns, source += kPixelBytes * Stride * kColumns) {
      Sums sums[2][kColumns];
      sum_tile<Stride>(source, line_bytes, weights, sums);
      put_part(writer, sums, lines.end - lines.begin, width - x, pool, origin + (pool ? x / 2 : x),
               width);
    }
  }

  template <int Stride>
  YOLO_INLINE static void sum_tile(const std::byte* source, std::ptrdiff_t line_bytes,
                                   const Operands* weights, Sums (&sums)[2][kColumns]) {
    YOLO_UNROLL for (int column = 0; column < kColumns; ++column) {
      sums[0][column] = sums[1][column] = Sums{};
    }
    for (int tap_y = 0; tap_y < 3; ++tap_y, source += line_bytes, weights += 3 * kWords) {
      if constexpr (Math::kMultipliesByLane) {
        add_by_lanes<Stride>(source, line_bytes * Stride, weights, sums);
      } else {
        add_by_words<Stride>(source, line_bytes * Stride, weights, sums);
      }
    }
  }

  template <int Stride>
  YOLO_INLINE static void add_by_words(const std::byte* source, std::ptrdiff_t row_bytes,
                                       const Operands* weights, Sums (&sums)[2][kColumns]) {
    _Pragma("GCC unroll 1") for (int word = 0; word < kWords; ++word) {
      const Operands taps[3] = {weights[word], weights[kWords + word], weights[2 * kWords + word]};
      YOLO_UNROLL for (int row = 0; row < 2; ++row) {
        const std::byte* line = source + row * row_bytes + word * kWordBytes;
        YOLO_UNROLL for (int at = 0; at < (kColumns - 1) * Stride + 3; ++at) {
          const auto operand = Math::broadcast(line + at * kPixelBytes);
          YOLO_UNROLL for (int tap = 0; tap < 3; ++tap) {
            const int column = (at - tap) / Stride;
            if (at < tap || (at - tap) % Stride != 0 || column >= kColumns) continue;
            sums[row][column] = Math::accumulate(sums[row][column], operand, taps[tap]);
          }
        }
      }
    }
  }

  // Whole vectors of the two lines stay in registers.
  template <int Stride>
  YOLO_INLINE static void add_by_lanes(const std::byte* source, std::ptrdiff_t row_bytes,
                                       const Operands* weights, Sums (&sums)[2][kColumns]) {
    constexpr int kCount = Operands::kCount;
    constexpr int kVectors = parts_of(3 * ((kColumns - 1) * Stride + 3), kCount);
    Operands taps[3 * kWords];
    Operands lines[2][kVectors];
    YOLO_UNROLL for (int at = 0; at < 3 * kWords; ++at) taps[at] = weights[at];
    YOLO_UNROLL for (int at = 0; at < 2 * kVectors; ++at) {
      __builtin_memcpy(&lines[at % 2][at / 2], source + at % 2 * row_bytes + at / 2 * kVectorBytes,
                       kVectorBytes);
    }
    asm volatile("" : : : "memory");  // All the loads go first, so that none is waited for.
    for_each<3 * 3>([&](auto place) YOLO_LAMBDA {
      constexpr int kPlace = decltype(place)::kValue;
      constexpr int kChannel = kPlace % 3;
      const Operands tap = taps[kPlace / 3 * kWords + kChannel / Math::kWordValues];
      for_each<2 * kColumns>([&](auto output) YOLO_LAMBDA {
        constexpr int kOutput = decltype(output)::kValue;
        constexpr int kValue = 3 * Stride * (kOutput / 2) + kPlace;
        Sums& sum = sums[kOutput % 2][kOutput / 2];
        sum = multiply_lane<kValue % kCount, kChannel % Math::kWordValues>(
            sum, lines[kOutput % 2][kValue / kCount], tap);
      });
    });
  }
};

}  // namespace yolo::YOLO_ISA
