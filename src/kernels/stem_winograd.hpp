// The float stem without padding, by Winograd's F(4, 3) along the rows alone. That halves the
// products, and a tile's sums still stay in registers. The transform reads the input where it lies.
// Weights: as the plain stem's.
#pragma once

#include "kernels/winograd_transforms.hpp"

namespace yolo::YOLO_ISA {

template <class Writer>
class StemWinograd {
 public:
  static bool suits(const Window& window) {
    return window.x.stride == 1 && window.x.before == 0 && window.x.after == 0 &&
           window.y.before == 0 && window.y.after == 0;
  }

  /// `lines` are of the output before pooling.
  static void run(const ConvolutionJob& job, const Task& task, Range lines) {
    for (int first = task.strips.begin; first < task.strips.end; first += kVectors) {
      const int end = min(first + kVectors, task.strips.end);
      Filters filters[kVectors];
      for (int vector = first; vector < end; ++vector)
        transform_taps(as<Floats>(job.weights + vector * kVectorBytes * job.words),
                       filters[vector - first]);

      for (int x = 0; x < job.width; x += kRunTiles * kTileSide) {
        const Range columns{x, min(x + kRunTiles * kTileSide, job.width)};
        Line ring[4];
        for (int y = lines.begin, ready = y; y < lines.end; y += 2) {
          for (; ready < y + 4; ++ready)
            transform_line(task.input, ready, columns, ring[ready % 4]);
          const float* const sources[4] = {ring[y % 4], ring[(y + 1) % 4], ring[(y + 2) % 4],
                                           ring[(y + 3) % 4]};
          for (int vector = first; vector < end; ++vector)
            run_pair(job, task, sources, filters[vector - first], {y, min(y + 2, lines.end)},
                     columns, vector);
        }
      }
    }
  }

 private:
  // What is in hand at once stays in L1.
  static constexpr int kVectors = 4;
  static constexpr int kRunTiles = 32;
  static constexpr std::ptrdiff_t kTileValues = std::ptrdiff_t{kTilePoints} * 3;

  using Filters = Floats[3][kTilePoints][3];             // [channel][point][row]
  using Line = float[kRunTiles * kTileValues + kLanes];  // [tile][point][channel]

  static void transform_taps(const Floats* weights, Filters& filters) {
    for (int row = 0; row < 3; ++row) {
      for (int channel = 0; channel < 3; ++channel) {
        Floats taps[3];
        Floats points[kTilePoints];
        for (int tap = 0; tap < 3; ++tap)
          taps[tap] = weights[(row * 3 + tap) * 3 + channel] * splat(1.F / 24);
        transform(taps, points);
        for (int point = 0; point < kTilePoints; ++point)
          filters[channel][point][row] = points[point];
      }
    }
  }

  // Only a vector's first three lanes count, and the next store covers the others. A tile that
  // overhangs repeats the last pixel, since all of its inputs reach the rounding of its outputs.
  YOLO_INLINE static void transform_line(const View& input, int y, Range columns, float* to) {
    const std::byte* const line = pixel_at(input, min(y, input.height - 1), 0);
    const std::ptrdiff_t pitch = input.pitch;
    const int last = input.width - 1;
    for (int x = columns.begin; x < columns.end; x += kTileSide) {
      Floats pixels[kTilePoints];
      Floats points[kTilePoints];
      YOLO_UNROLL for (int at = 0; at < kTilePoints; ++at) pixels[at] =
          load(as<float>(line + (at < 3 ? x + at : min(x + at, last)) * pitch), first_lanes(3));
      transform(pixels, points);
      YOLO_UNROLL for (int at = 0; at < kTilePoints; ++at, to += 3)
          store(to, points[at], first_lanes(kLanes / 2));
    }
  }

  YOLO_NOINLINE static void run_pair(const ConvolutionJob& job, const Task& task,
                                     const float* const (&sources)[4], const Filters& filters,
                                     Range lines, Range columns, int vector) {
    const Writer writer(job.epilogue, task, vector * kLanes);
    const bool pool = job.epilogue.pool;
    const int width = job.width;
    const int origin = (pool ? lines.begin / 2 : lines.begin) * task.output.width;
    std::ptrdiff_t tile = 0;
    for (int x = columns.begin; x < columns.end; x += kTileSide, tile += kTileValues) {
      Floats points[2][kTilePoints] = {};
      _Pragma("GCC unroll 1") for (int channel = 0; channel < 3; ++channel) {
        YOLO_UNROLL for (int point = 0; point < kTilePoints; ++point) {
          const Floats(&taps)[3] = filters[channel][point];
          YOLO_UNROLL for (int row = 0; row < 4; ++row) {
            const Floats operand = splat(sources[row][tile + 3 * point + channel]);
            if (row < 3) points[0][point] = multiply_add(operand, taps[row], points[0][point]);
            if (row > 0) points[1][point] = multiply_add(operand, taps[row - 1], points[1][point]);
          }
        }
      }
      Floats sums[2][kTileSide];
      transform(points[0], sums[0]);
      transform(points[1], sums[1]);
      put_part(writer, sums, lines.end - lines.begin, width - x, pool, origin + (pool ? x / 2 : x),
               width);
    }
  }
};

}  // namespace yolo::YOLO_ISA
