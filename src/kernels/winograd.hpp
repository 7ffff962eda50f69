// 3x3 convolution by Winograd's F(4x4, 3x3), with a quarter of the multiplications. A task
// transforms its tiles once; then, for each strip, it multiplies at all 36 positions and transforms
// back while the sums are still in cache. Where the tiles outgrow the cache, a strip has several
// panels, so that they are read less often. Weights: [strip][position][panel][word][vector].
#pragma once

#include "kernels/product.hpp"
#include "kernels/winograd_transforms.hpp"

namespace yolo::YOLO_ISA {

template <class Math>
void transform_filters(const std::byte* taps, std::byte* positions, int vectors) {
  using Operands = typename Math::Operands;
  const std::ptrdiff_t plane = vectors;
  for (int at = 0; at < vectors; ++at) {
    transform_both_axes<Operands, 3, kTilePoints>(
        [&](int y, int x) YOLO_LAMBDA {
          const auto* from =
              as<typename Math::Value>(taps) + ((y * 3 + x) * plane + at) * Operands::kCount;
          return Math::before_filter_transform(
              Math::load_packed(from, first_lanes(Operands::kCount)));
        },
        [&](int y, int x, Operands value)
            YOLO_LAMBDA { as<Operands>(positions)[(y * kTilePoints + x) * plane + at] = value; });
  }
}

/// The part that is the same for every writer.
template <class Math>
class WinogradProducts {
 protected:
  using Operands = typename Math::Operands;
  using Sums = typename Math::Sums;
  using Value = typename Math::Value;

  struct Tile {
    int y;  // Of its first output.
    int x;
    int height;  // The outputs that exist.
    int width;
  };

  static bool is_whole(const Tile& tile) {
    return tile.height == kTileSide && tile.width == kTileSide;
  }

  // The tiles that need a position, and then those that skip it. Along an axis the points fall into
  // three kinds, each of which a trimmed tile needs wholly or not at all.
  class RowLists {
   public:
    struct List {
      Row rows[kMaxTaskTiles];
      int needed;
    };

    RowLists(const ConvolutionJob& job, const Task& task, const Tile* tiles) {
      const int count = task.blocks.end - task.blocks.begin;
      for (int slot = 0; slot < count; ++slot) trimmed_ |= !is_whole(tiles[slot]);
      for (int kind = 0; kind < (trimmed_ ? kKinds * kKinds : 1); ++kind) {
        List& list = lists_[kind];
        int needed = 0;
        for (int slot = 0; slot < count; ++slot) {
          const bool needs =
              (kTrims[tiles[slot].height - 1].points >> kPointOfKind[kind / kKinds] &
               kTrims[tiles[slot].width - 1].points >> kPointOfKind[kind % kKinds] & 1) != 0;
          list.rows[needs ? needed : count - 1 - (slot - needed)] = {
              task.scratch + slot * job.planes.operand_pitch, slot};
          needed += needs ? 1 : 0;
        }
        list.needed = needed;
      }
    }

    const List& at(int y, int x) const {
      return lists_[trimmed_ ? kKindOfPoint[y] * kKinds + kKindOfPoint[x] : 0];
    }

   private:
    static constexpr int kKinds = 3;
    static constexpr int kKindOfPoint[kTilePoints] = {0, 0, 0, 1, 1, 2};
    static constexpr int kPointOfKind[kKinds] = {0, 3, 5};

    List lists_[kKinds * kKinds];
    bool trimmed_ = false;
  };

  YOLO_NOINLINE static void read_tile(const ConvolutionJob& job, const Task& task, const Tile& tile,
                                      std::byte* to) {
    const View input = task.input;
    const std::ptrdiff_t plane = job.planes.operand_plane;
    const auto transform_channels = [&](const auto& read) YOLO_LAMBDA {
      for (int channel = 0; channel < input.channels;
           channel += kLanes * Math::kWordValues, to += kVectorBytes) {
        with_mask(first_lanes(input.channels - channel), Operands::kCount,
                  [&](Mask mask) YOLO_LAMBDA {
                    std::byte* at = to;
                    transform_both_axes<Operands, kTilePoints, kTilePoints>(
                        [&](int y, int x) YOLO_LAMBDA { return read(y, x, channel, mask); },
                        [&](int y, int x, Operands value) YOLO_LAMBDA {
                          *as<Operands>(take(at, plane)) = Math::after_input_transform(y, x, value);
                        });
                  });
      }
    };

    const int top = tile.y - job.window.y.before;
    const int left = tile.x - job.window.x.before;
    if (is_whole(tile) && top >= 0 && left >= 0 && top + kTilePoints <= input.height &&
        left + kTilePoints <= input.width) {
      const std::byte* corner = pixel_at(input, top, left);
      const std::ptrdiff_t line = input.width * input.pitch;
      const std::byte* from = nullptr;  // It reads down each column.
      return transform_channels([&](int y, int x, int channel, Mask mask) YOLO_LAMBDA {
        if (y == 0) from = corner + x * input.pitch + channel * sizeof(Value);
        return Math::load_packed(as<Value>(take(from, line)), mask);
      });
    }

    const std::byte* pixels[kTilePoints][kTilePoints];
    for (int y = 0; y < kTilePoints; ++y) {
      for (int x = 0; x < kTilePoints; ++x) {
        const int from_y = top + kTrims[tile.height - 1].inputs[y];
        const int from_x = left + kTrims[tile.width - 1].inputs[x];
        const bool real = inside(from_y, input.height) && inside(from_x, input.width);
        pixels[y][x] = real ? pixel_at(input, from_y, from_x) : job.padding;
      }
    }
    transform_channels([&](int y, int x, int channel, Mask mask) YOLO_LAMBDA {
      return Math::load_packed(as<Value>(pixels[y][x]) + channel, mask);
    });
  }

  static const std::byte* weights_of(const ConvolutionJob& job, Range strip, std::byte* scratch) {
    const std::ptrdiff_t first = std::ptrdiff_t{strip.begin} * job.words;
    if (!job.untransformed) return job.weights + first * kVectorBytes * kTilePositions;
    transform_filters<Math>(job.weights + first * 9 * Operands::kCount * sizeof(Value), scratch,
                            (strip.end - strip.begin) * job.words);
    return scratch;
  }

  YOLO_NOINLINE static void multiply_strip(const ConvolutionJob& job, const Task& task,
                                           const RowLists& lists, bool clears, Range strip,
                                           std::byte* sums) {
    const std::byte* weights = weights_of(job, strip, sums + kTilePositions * job.planes.sum_plane);
    const int count = task.blocks.end - task.blocks.begin;
    for (int position = 0; position < kTilePositions; ++position, sums += job.planes.sum_plane) {
      const auto& list = lists.at(position / kTilePoints, position % kTilePoints);
      const Span span{position * job.planes.operand_plane, job.words};
      Sums* panel = as<Sums>(sums);
      for (int first = strip.begin; first < strip.end; first += job.panel_vectors) {
        const int vectors = min(job.panel_vectors, strip.end - first);
        for (int at = list.needed; clears && at < count; ++at) {
          for (int v = 0; v < kMaxStripVectors; ++v)
            panel[list.rows[at].slot * vectors + min(v, vectors - 1)] = Sums{};
        }
        if (list.needed > 0)
          multiply<typename Math::Multiplier>(
              {list.rows, list.needed, {&span, 1, job.words}, weights, panel, false}, vectors);
        weights += job.words * kVectorBytes * vectors;
        panel += count * vectors;
      }
    }
  }
};

template <class Math, class Writer>
class Winograd : WinogradProducts<Math> {
  using Base = WinogradProducts<Math>;
  using typename Base::Sums;
  using typename Base::Tile;

 public:
  static void run(const ConvolutionJob& job, const Task& task) {
    const int count = task.blocks.end - task.blocks.begin;
    const int across = parts_of(job.width, kTileSide);
    Tile tiles[kMaxTaskTiles];
    for (int slot = 0; slot < count; ++slot) {
      const int y = (task.blocks.begin + slot) / across * kTileSide;
      const int x = (task.blocks.begin + slot) % across * kTileSide;
      tiles[slot] = {y, x, min(job.height - y, kTileSide), min(job.width - x, kTileSide)};
      Base::read_tile(job, task, tiles[slot], task.scratch + slot * job.planes.operand_pitch);
    }

    std::byte* const sums = task.scratch + kTilePositions * job.planes.operand_plane;
    const typename Base::RowLists lists(job, task, tiles);
    for (int index = task.strips.begin; index < task.strips.end; ++index) {
      const Range strip = strip_range(job, task, index);
      // No product writes the sums that are skipped, so they stay zero while the strips are alike.
      const bool clears =
          index == task.strips.begin || strip.end - strip.begin != job.strip_vectors;
      Base::multiply_strip(job, task, lists, clears, strip, sums);
      const std::byte* at = sums;
      for (int first = strip.begin; first < strip.end; first += job.panel_vectors) {
        const int end = min(first + job.panel_vectors, strip.end);
        for (int slot = 0; slot < count; ++slot) {
          for (int vector = first; vector < end; ++vector, at += kVectorBytes) {
            write_tile(job, task, tiles[slot], vector * kLanes, at);
          }
        }
      }
    }
  }

 private:
  YOLO_INLINE static void write_tile(const ConvolutionJob& job, const Task& task, const Tile& tile,
                                     int channel, const std::byte* sums) {
    const std::ptrdiff_t plane = job.planes.sum_plane;
    Sums out[kTileSide][kTileSide];
    // Rows and columns swap roles here, so that the planes are read in order.
    transform_both_axes<Sums, kTilePoints, kTileSide>(
        [&](int /*x*/, int /*y*/) YOLO_LAMBDA { return *as<Sums>(take(sums, plane)); },
        [&](int x, int y, Sums value)
            YOLO_LAMBDA { out[y][x] = Math::after_output_transform(value); });

    const Writer writer(job.epilogue, task, channel);
    const int width = task.output.width;
    const bool pool = job.epilogue.pool;
    const int origin = pool ? tile.y / 2 * width + tile.x / 2 : tile.y * width + tile.x;
    if (!Base::is_whole(tile)) {
      Sums kept[kTileSide + 1][kTileSide + 1];
      YOLO_UNROLL for (int at = 0; at < kTileSide * kTileSide; ++at) {
        const int y = at / kTileSide;
        const int x = at % kTileSide;
        kept[kTrims[tile.height - 1].outputs[y]][kTrims[tile.width - 1].outputs[x]] = out[y][x];
      }
      put_corner(writer, kept, tile.height, tile.width, pool, origin, width);
    } else {
      put_tile(writer, out, pool, origin, width);
    }
  }
};

}  // namespace yolo::YOLO_ISA
