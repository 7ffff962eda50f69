// CLAHE, with OpenCV's padding and rounding. The curves that come before it are folded into its
// histograms and tables, so they cost no pass over the picture.
#include "enhance/filters.hpp"

namespace yolo::enhance {
namespace {

/// Cuts the bins to the limit, and deals out what was cut.
void clip_histogram(Histogram& histogram, std::uint32_t limit) {
  std::uint32_t excess = 0;
  for (std::uint32_t& count : histogram) {
    excess += count - std::min(count, limit);
    count = std::min(count, limit);
  }
  for (std::uint32_t& count : histogram) count += excess / kLevels;
  const std::uint32_t rest = excess % kLevels;
  for (std::uint32_t index = 0; index < rest; ++index) ++histogram[index * (kLevels / rest)];
}

Curve equalizing_curve(Histogram histogram, int area, double clip) {
  if (clip > 0) clip_histogram(histogram, std::max(static_cast<int>(clip * area / kLevels), 1));
  constexpr float kRounder = 0x1p23F;  // Sums with it are whole, and ties go to even.
  const float scale = 255 / static_cast<float>(area);
  Curve curve;
  std::uint32_t sum = 0;
  for (int level = 0; level < kLevels; ++level) {
    sum += histogram[level];
    const float rounded = static_cast<float>(sum) * scale + kRounder;
    curve[level] = static_cast<std::uint8_t>(rounded - kRounder);
  }
  return curve;
}

/// Where a pixel lies along one side. Cell n is between the centres of tiles n - 1 and n.
struct Position {
  int cell;
  float weight;  ///< Of tile n.
};

Position position(int at, int tile_side) {
  const float tiles = static_cast<float>(at) * (1 / static_cast<float>(tile_side)) - 0.5F;
  const int before = tiles < 0 ? -1 : static_cast<int>(tiles);
  return {before + 1, tiles - static_cast<float>(before)};
}

class Clahe {
 public:
  Clahe(Workspace& work, int grid) : work_(work), grid_(grid) {
    // If either side needs padding, both get it.
    const int padding = work.width % grid != 0 || work.height % grid != 0 ? 1 : 0;
    tile_width_ = work.width / grid + padding;
    tile_height_ = work.height / grid + padding;

    curves_ = work.scratch.values<Channels<Curve>>(grid * grid);
    across_ = work.scratch.filled_row<float>(0, 1, work.width).first;
    cell_ends_ = work.scratch.values<int>(grid + 1);
    std::fill_n(cell_ends_, grid + 1, 0);
    for (int x = 0; x < work.width; ++x) {
      const Position at = position(x, tile_width_);
      across_[x] = at.weight;
      cell_ends_[at.cell] = x + 1;
    }
  }

  void plan_tile(int tile, const Channels<Curve>& tones, double clip) {
    const int left = tile % grid_ * tile_width_;
    const int top = tile / grid_ * tile_height_;
    const Channels<Histogram> histograms =
        count_levels(work_, {left, left + tile_width_, top, top + tile_height_});
    for (int channel = 0; channel < 3; ++channel) {
      const Curve& tone = tones[channel];
      const Curve equalizing =
          equalizing_curve(remap(histograms[channel], tone), tile_width_ * tile_height_, clip);
      curves_[tile][channel] = compose(tone, equalizing);
    }
  }

  void interpolate(const Band& band) const {
    auto* corners = band.scratch.values<Channels<Corners>>(grid_ + 1);
    const auto result = band.scratch.rows<std::uint8_t>(1, 3, work_.width);
    int packed = -1;
    for (int y = band.begin; y < band.end; ++y) {
      const Position down = position(y, tile_height_);
      if (packed != down.cell) pack_corners(down.cell, corners);
      packed = down.cell;
      for (int channel = 0; channel < 3; ++channel) {
        for (int cell = 0, x = 0; x < work_.width; ++cell) {
          const int end = std::max(cell_ends_[cell], x);
          work_.kernels.interpolate({corners[cell][channel].data(), across_ + x, down.weight},
                                    work_.planes.line(y, channel) + x, end - x,
                                    result.line(0, channel) + x);
          x = end;
        }
      }
      work_.emit(y, result[0]);
    }
  }

 private:
  using Corners = std::array<std::uint32_t, kLevels>;

  /// So that one load fetches a level from all four tiles around a cell.
  void pack_corners(int cell_row, Channels<Corners>* corners) const {
    for (int cell = 0; cell <= grid_; ++cell) {
      for (int channel = 0; channel < 3; ++channel) {
        const auto curve = [&](int row, int column) {
          const int last = grid_ - 1;
          return curves_[std::clamp(row, 0, last) * grid_ + std::clamp(column, 0, last)][channel];
        };
        const Curve around[] = {curve(cell_row - 1, cell - 1), curve(cell_row - 1, cell),
                                curve(cell_row, cell - 1), curve(cell_row, cell)};
        for (int level = 0; level < kLevels; ++level) {
          corners[cell][channel][level] = around[0][level] | around[1][level] << 8 |
                                          around[2][level] << 16 |
                                          std::uint32_t{around[3][level]} << 24;
        }
      }
    }
  }

  Workspace& work_;
  int grid_;
  int tile_width_;
  int tile_height_;
  Channels<Curve>* curves_;  // Of each tile.
  float* across_;
  int* cell_ends_;
};

}  // namespace

void equalize(Workspace& work, const EnhanceOptions& options) {
  work.split();
  const Channels<Curve> tones = tone_curves(work, options);
  Clahe clahe(work, options.grid);
  work.pool.run(options.grid * options.grid,
                [&](int tile, int /*thread*/) { clahe.plan_tile(tile, tones, options.clip); });
  work.for_bands(work.band_count(), [&](const Band& band) { clahe.interpolate(band); });
}

}  // namespace yolo::enhance
