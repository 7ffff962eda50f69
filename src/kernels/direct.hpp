// Any convolution as a matrix product whose rows are the windows, read where they lie.
// Weights: [strip][tap][word of the pixel][vector].
#pragma once

#include "kernels/band.hpp"
#include "kernels/product.hpp"

namespace yolo::YOLO_ISA {

/// From the sums of some pixels, [pixel][window of its pool][vector], to their outputs.
template <class Writer, class Sums>
YOLO_NOINLINE void write_group(const ConvolutionJob& job, const Task& task, Range group,
                               Range strip, const Sums* sums) {
  const std::ptrdiff_t vectors = strip.end - strip.begin;
  for (int vector = strip.begin; vector < strip.end; ++vector) {
    const Writer writer(job.epilogue, task, vector * kLanes);
    const Sums* const first = sums + (vector - strip.begin);
    if (job.epilogue.pool) {
      put_run(writer, group.begin, group.end - group.begin, [&](int pixel) YOLO_LAMBDA {
        const Sums* at = first + 4 * vectors * pixel;
        return writer.pool(at[0], at[vectors], at[2 * vectors], at[3 * vectors]);
      });
    } else {
      put_run(writer, group.begin, group.end - group.begin,
              [&](int pixel) YOLO_LAMBDA { return first[vectors * pixel]; });
    }
  }
}

template <class Math, class Writer>
class Direct {
 public:
  static void run(const ConvolutionJob& job, const Task& task) {
    const int side = job.epilogue.pool ? 2 : 1;
    const Range lines{task.blocks.begin * side, min(task.blocks.end * side, job.height)};
    const View source = source_of<Math>(job, task, lines);

    const int end = task.blocks.end * task.output.width;
    const int most = kGroupRows / (side * side);
    Row rows[kGroupRows];
    for (int pixel = task.blocks.begin * task.output.width; pixel < end;) {
      // The last two groups share what is left, so that neither is tiny.
      const int left = end - pixel;
      const Range group{pixel, pixel + (left >= 2 * most ? most : left / parts_of(left, most))};
      const int row_count = side == 2 ? locate<2>(job, task, source, group, rows)
                                      : locate<1>(job, task, source, group, rows);
      for (int strip = task.strips.begin; strip < task.strips.end; ++strip) {
        compute(job, task, rows, row_count, group, strip_range(job, task, strip));
      }
      pixel = group.end;
    }
  }

 private:
  using Sums = typename Math::Sums;

  // Few enough that their sums stay in L1, and enough to pay for reading the weights.
  static constexpr int kGroupRows = 48;

  // Lists the Side x Side windows of each output. A pool that overhangs repeats its inner ones.
  template <int Side>
  static int locate(const ConvolutionJob& job, const Task& task, View source, Range group,
                    Row* rows) {
    const int width = task.output.width;
    const int top = task.blocks.begin * Side;
    const std::ptrdiff_t down = job.window.y.stride * source.pitch * source.width;
    const std::ptrdiff_t across = job.window.x.stride * source.pitch;
    int count = 0;
    for (int pixel = group.begin, y = pixel / width, x = pixel % width; pixel < group.end;
         ++pixel) {
      YOLO_UNROLL for (int cell = 0; cell < Side * Side; ++cell, ++count) {
        const int line = Side == 1 ? y : min(y * Side + cell / Side, job.height - 1);
        const int column = Side == 1 ? x : min(x * Side + cell % Side, job.width - 1);
        rows[count] = {source.data + (line - top) * down + column * across, count};
      }
      if (++x == width) x = 0, ++y;
    }
    return count;
  }

  // The total wraps, while a total of the passes' high halves keeps track of how often. It ends
  // saturated to 32 bits.
  template <class RunPass>
  static void sum_widely(const ConvolutionJob& job, Range strip, int count, const RunPass& run_pass,
                         Ints* totals) {
    Ints highs[kGroupRows * kMaxStripVectors];
    Ints part[kGroupRows * kMaxStripVectors];
    for (int at = 0; at < count;) {
      for (int vector = strip.begin; vector < strip.end; ++vector, ++at) {
        totals[at] = as<Ints>(job.wide_bias)[vector];
        highs[at] = totals[at] >> 16;
      }
    }
    for (int pass = 0; pass < job.pass_count; ++pass) {
      run_pass(pass, part, false);
      for (int at = 0; at < count; ++at) {
        totals[at] = totals[at] + part[at];
        highs[at] = highs[at] + (part[at] >> 16);
      }
    }
    for (int at = 0; at < count; ++at) {
      const Ints wraps = (highs[at] - (totals[at] >> 16) + splat_ints(1 << 15)) >> 16;
      totals[at] = if_negative(wraps, splat_ints(INT32_MIN),
                               if_negative(Ints{} - wraps, splat_ints(INT32_MAX), totals[at]));
    }
  }

  // They arrive while the product is computed.
  YOLO_INLINE static void fetch_outputs(const ConvolutionJob& job, const Task& task, Range group,
                                        Range strip) {
    constexpr std::ptrdiff_t kBytes = kLanes * sizeof(typename Math::Value);
    for (std::ptrdiff_t at = (strip.begin * kBytes + kCacheLine - 1) & -kCacheLine;
         at < strip.end * kBytes; at += kCacheLine) {
      for (int pixel = group.begin; pixel < group.end; ++pixel) {
        __builtin_prefetch(task.output.data + pixel * task.output.pitch + at, 1);
        if (job.epilogue.residual)
          __builtin_prefetch(task.other.data + pixel * task.other.pitch + at);
      }
    }
  }

  static void compute(const ConvolutionJob& job, const Task& task, const Row* rows, int row_count,
                      Range group, Range strip) {
    const std::ptrdiff_t vectors = strip.end - strip.begin;
    Sums sums[kGroupRows * kMaxStripVectors];
    const std::byte* weights = job.weights + strip.begin * kWeightBytes<Math> * job.words;
    const auto run_pass = [&](int pass, Sums* to, bool resume) {
      multiply<typename Math::Multiplier>({rows, row_count, job.passes[pass], weights, to, resume},
                                          vectors);
      weights += job.passes[pass].words * kWeightBytes<Math> * vectors;
    };
    fetch_outputs(job, task, group, strip);
    if (job.wide_bias == nullptr) {
      for (int pass = 0; pass < job.pass_count; ++pass) run_pass(pass, sums, pass > 0);
    } else if constexpr (Math::kIsInteger) {
      sum_widely(job, strip, row_count * vectors, run_pass, sums);
    }

    write_group<Writer>(job, task, group, strip, sums);
  }
};

}  // namespace yolo::YOLO_ISA
