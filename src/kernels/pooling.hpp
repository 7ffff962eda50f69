#pragma once

#include "kernels/common.hpp"

namespace yolo::YOLO_ISA {

/// The maximum over `count` pixels that lie `step` bytes apart.
template <class Math>
YOLO_INLINE void store_maximum(const std::byte* from, int count, std::ptrdiff_t step, int channels,
                               std::byte* to) {
  using Value = typename Math::Value;
  constexpr int kCount = Math::Operands::kCount;
  constexpr int kAtOnce = 4;
  const auto run = [&](int channel, auto vectors, Mask mask) YOLO_LAMBDA {
    typename Math::Operands largest[decltype(vectors)::kValue];
    const auto read = [&](int at, int v) YOLO_LAMBDA {
      return Math::load_packed(as<Value>(from + at * step) + channel + v * kCount, mask);
    };
    YOLO_UNROLL for (int v = 0; v < vectors.kValue; ++v) largest[v] = read(0, v);
    for (int at = 1; at < count; ++at) {
      YOLO_UNROLL for (int v = 0; v < vectors.kValue; ++v) largest[v] =
          max(largest[v], read(at, v));
    }
    YOLO_UNROLL for (int v = 0; v < vectors.kValue; ++v)
        store(as<Value>(to) + channel + v * kCount, largest[v], mask);
  };
  int channel = 0;
  for (; channel + kAtOnce * kCount <= channels; channel += kAtOnce * kCount)
    run(channel, Constant<kAtOnce>(), first_lanes(kCount));
  for (; channel < channels; channel += kCount)
    run(channel, Constant<1>(), first_lanes(channels - channel));
}

/// For small windows at every second column, with no scratch. The column that two of them share
/// stays in a register, and a tap outside the input repeats one inside.
template <class Math, int Size>
void max_pool_halving(const Window& window, const Task& task) {
  using Value = typename Math::Value;
  constexpr int kCount = Math::Operands::kCount;
  const View input = task.input;
  const View output = task.output;
  for (int y = task.blocks.begin; y < task.blocks.end; ++y) {
    const Range rows = window_inside(window.y, y, input.height);
    const std::byte* const top = pixel_at(input, rows.begin, 0);
    const std::byte* const middle = pixel_at(input, min(rows.begin + 1, rows.end - 1), 0);
    const std::byte* const bottom = pixel_at(input, rows.end - 1, 0);
    for (int channel = 0; channel < input.channels; channel += kCount) {
      with_mask(first_lanes(input.channels - channel), kCount, [&](Mask mask) YOLO_LAMBDA {
        const auto column = [&](int x) YOLO_LAMBDA {
          const std::ptrdiff_t offset = min(x, input.width - 1) * input.pitch;
          const auto read = [&](const std::byte* line) YOLO_LAMBDA {
            return Math::load_packed(as<Value>(line + offset) + channel, mask);
          };
          const auto ends = max(read(top), read(bottom));
          return Size == 2 ? ends : max(ends, read(middle));
        };
        std::byte* to = pixel_at(output, y, 0);
        auto left = column(0);
        for (int x = 0, second = 1 - window.x.before; x < output.width;
             ++x, second += 2, to += output.pitch) {
          const auto pair = max(left, column(second));
          left = column(second + 1);
          store(as<Value>(to) + channel, Size == 2 ? pair : max(pair, left), mask);
        }
      });
    }
  }
}

/// Down the columns into a line of scratch, then along it: 2n loads for an n x n window.
template <class Math>
void max_pool(const Window& window, const Task& task) {
  if (window.y.size == window.x.size && window.x.stride == 2 && inside(window.x.before, 2)) {
    if (window.x.size == 2) return max_pool_halving<Math, 2>(window, task);
    if (window.x.size == 3) return max_pool_halving<Math, 3>(window, task);
  }
  const View input = task.input;
  const View output = task.output;
  const std::ptrdiff_t pitch = input.channels * sizeof(typename Math::Value);
  for (int y = task.blocks.begin; y < task.blocks.end; ++y) {
    const Range rows = window_inside(window.y, y, input.height);
    for (int x = 0, ready = 0, first = 0; x < output.width; ++x) {
      const Range columns = window_inside(window.x, x, input.width);
      // Windows that do not overlap reuse the start of the line, which stays in L1.
      if (columns.begin >= ready) first = ready = columns.begin;
      for (; ready < columns.end; ++ready) {
        store_maximum<Math>(pixel_at(input, rows.begin, ready), rows.end - rows.begin,
                            input.width * input.pitch, input.channels,
                            task.scratch + (ready - first) * pitch);
      }
      store_maximum<Math>(task.scratch + (columns.begin - first) * pitch,
                          columns.end - columns.begin, pitch, input.channels,
                          pixel_at(output, y, x));
    }
  }
}

template <class Math>
void window_average(const Window& window, const Task& task) {
  const View input = task.input;
  for (int y = task.blocks.begin; y < task.blocks.end; ++y) {
    const Range rows = window_inside(window.y, y, input.height);
    for (int x = 0; x < task.output.width; ++x) {
      const Range columns = window_inside(window.x, x, input.width);
      const int cells = (rows.end - rows.begin) * (columns.end - columns.begin);
      for (int channel = 0; channel < input.channels; channel += kLanes) {
        const Mask mask = first_lanes(input.channels - channel);
        typename Math::Sums sum = {};
        for (int row = rows.begin; row < rows.end; ++row) {
          for (int column = columns.begin; column < columns.end; ++column)
            sum = sum + load(as<float>(pixel_at(input, row, column)) + channel, mask);
        }
        store(as<float>(pixel_at(task.output, y, x)) + channel,
              sum / splat(static_cast<float>(cells)), mask);
      }
    }
  }
}

/// For integers, the epilogue divides. Its scratch holds a sum for each channel.
template <class Math, class Writer>
struct AveragePool {
  static void run(const ElementwiseJob& job, const Task& task) {
    using Sums = typename Math::Sums;
    const View& input = task.input;
    Sums* const totals = as<Sums>(task.scratch);
    for (int y = 0; y < input.height; ++y) {  // Outermost, so that a row is fetched once.
      for (int channel = 0; channel < input.channels; channel += kLanes) {
        const Mask mask = loose(first_lanes(input.channels - channel));
        Sums row = {};  // Shorter sums round less, and overlap in the pipeline.
        for (int x = 0; x < input.width; ++x)
          row = row + load(as<typename Math::Value>(pixel_at(input, y, x)) + channel, mask);
        totals[channel / kLanes] = y == 0 ? row : totals[channel / kLanes] + row;
      }
    }
    for (int channel = 0; channel < input.channels; channel += kLanes) {
      Sums total = totals[channel / kLanes];
      if constexpr (!Math::kIsInteger)
        total = total / splat(static_cast<float>(input.height * input.width));
      put_one(Writer(job.epilogue, task, channel), 0, total);
    }
  }
};

}  // namespace yolo::YOLO_ISA
