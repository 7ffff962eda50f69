// What the filters share: kernels, threads, memory, and the picture as planes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/numbers.hpp"
#include "base/thread_pool.hpp"
#include "kernels/enhance_jobs.hpp"
#include "yolo/enhance.hpp"

namespace yolo::enhance {

/// Reflects a position into 0 to `size - 1`, without repeating the edge.
inline int mirror(int at, int size) {
  if (at >= 0 && at < size) return at;
  if (size == 1) return 0;
  const int period = 2 * (size - 1);
  at = std::abs(at) % period;
  return at < size ? at : period - at;
}

/// Rows that have one line of each of some planes.
template <class Value>
struct Rows {
  Value* first = nullptr;
  std::ptrdiff_t pitch = 0;
  int planes = 1;

  Lines<Value> operator[](int row) const { return {line(row), pitch}; }
  Value* line(int row, int plane = 0) const { return first + (row * planes + plane) * pitch; }
};

/// Memory that outlives a picture. After `restart`, the same requests get the same blocks.
class Scratch {
 public:
  void restart() { used_ = 0; }

  /// These hold anything. A line has `margin` values on each side, and room for kOverrun more.
  template <class Value>
  Value* values(std::size_t count) {
    return static_cast<Value*>(block(std::uint64_t{count} * sizeof(Value)));
  }
  template <class Value>
  Rows<Value> rows(int count, int planes, int width, int margin = 0) {
    constexpr int kLineValues = kAlignment / sizeof(Value);
    const int before = round_up(margin, kLineValues);
    // An odd number of cache lines, so that rows do not compete for the same sets.
    const int pitch =
        (divide_up(before + width + margin + kOverrun, kLineValues) | 1) * kLineValues;
    const std::uint64_t bytes = std::uint64_t{sizeof(Value)} * pitch * planes * count;
    return {static_cast<Value*>(block(bytes)) + before, pitch, planes};
  }
  template <class Value>
  Rows<Value> filled_row(Value value, int planes, int width, int margin = 0) {
    const Rows<Value> row = rows<Value>(1, planes, width, margin);
    for (int plane = 0; plane < planes; ++plane)
      std::fill_n(row.line(0, plane) - margin, width + 2 * margin + kOverrun, value);
    return row;
  }

 private:
  static constexpr int kAlignment = 64;
  struct Block {
    std::unique_ptr<void, void (*)(void*)> memory{nullptr, std::free};
    std::size_t bytes = 0;
    void* aligned = nullptr;
  };

  void* block(std::uint64_t bytes);

  std::vector<Block> blocks_;
  std::size_t used_ = 0;
};

/// Some neighbouring rows of the picture, and memory for whoever works on them.
struct Band {
  int index;
  int begin;
  int end;
  Scratch& scratch;
};

class Workspace {
 public:
  Workspace(const RowKernels& kernel_table, int threads);

  /// Both pictures have their strides.
  void start(const ImageView& input, const MutableImageView& output);
  /// Copies the input into `planes`. After that, the output may overwrite it.
  void split();
  /// Writes one row of the output.
  void emit(int y, Pixels pixels) const;

  /// One band for each thread, if each then has at least `rows`.
  int band_count(int rows = kFewRows) const { return std::clamp(height / rows, 1, pool.size()); }

  template <class Body>
  void for_bands(int count, const Body& body) {
    pool.run(count, [&](int index, int /*thread*/) {
      band_scratch_[index].restart();
      body(Band{index, height * index / count, height * (index + 1) / count, band_scratch_[index]});
    });
  }

  const RowKernels& kernels;
  ThreadPool pool;
  Scratch scratch;
  ImageView source;
  MutableImageView target;
  int width = 0;
  int height = 0;
  Rows<std::uint8_t> planes;  ///< Red, green and blue.
  bool gray = false;          ///< Whether those are the same everywhere.

 private:
  static constexpr int kFewRows = 8;

  std::vector<Scratch> band_scratch_;
};

}  // namespace yolo::enhance
