#include "enhance/bilateral.hpp"

namespace yolo::enhance {
namespace {

constexpr int kDistances = 3 * 255 + 1;

/// What is too small to count is 0: denormals are slow, and ARMv7 flushes them.
float gaussian(int square, double sigma) {
  const double exponent = square / (2 * sigma * sigma);
  return exponent > 30 ? 0 : static_cast<float>(portable::exp(-exponent));
}

}  // namespace

Bilateral::Bilateral(Workspace& work, const Channels<Curve>& curves, const EnhanceOptions& options)
    : work_(work),
      curves_(curves),
      radius_(options.diameter / 2),
      colour_weights_(work.scratch.values<float>(kDistances)),
      offsets_(work.scratch.values<Offset>(options.diameter * options.diameter)) {
  for (int distance = 0; distance < kDistances; ++distance)
    colour_weights_[distance] = gaussian(distance * distance, options.sigma_color);
  for (int down = 0; down <= radius_; ++down) {
    for (int across = down == 0 ? 1 : -radius_; across <= radius_; ++across) {
      const int square = down * down + across * across;
      if (square <= radius_ * radius_)
        offsets_[offset_count_++] = {down, across, gaussian(square, options.sigma_space)};
    }
  }
}

void Bilateral::load(int y, const Rows<std::uint8_t>& bytes, const Rows<float>& floats,
                     int slot) const {
  const int width = work_.width;
  for (int channel = 0; channel < 3; ++channel) {
    std::uint8_t* line = bytes.line(slot, channel);
    work_.kernels.look_up(curves_[channel].data(),
                          work_.planes.line(mirror(y, work_.height), channel), width, false, line);
    for (int step = 1; step <= 2 * radius_; ++step) {
      line[-step] = line[mirror(-step, width)];
      line[width - 1 + step] = line[mirror(width - 1 + step, width)];
    }
    work_.kernels.widen(line - radius_, width + 2 * radius_, floats.line(slot, channel) - radius_);
  }
}

void Bilateral::filter(const Band& band, const Rows<std::uint8_t>& to) const {
  const int width = work_.width;
  const int side = 2 * radius_ + 1;
  const auto bytes = band.scratch.rows<std::uint8_t>(side, 3, width, 2 * radius_);
  const auto floats = band.scratch.rows<float>(side, 3, width, radius_);
  const auto weights = band.scratch.rows<float>(radius_ + 1, offset_count_, width, radius_);
  auto* taps = band.scratch.values<BilateralTap>(2 * offset_count_);

  const int top = band.begin - radius_;
  const auto slot = [&](int y) { return (y - top) % side; };
  const auto pair_weights = [&](int y, int index) {
    return weights.line((y - top) % (radius_ + 1), index);
  };
  for (int y = top; y < band.begin; ++y) load(y, bytes, floats, slot(y));
  for (int y = top; y < band.end; ++y) {
    load(y + radius_, bytes, floats, slot(y + radius_));
    for (int index = 0; index < offset_count_; ++index) {
      const auto [down, across, weight] = offsets_[index];
      work_.kernels.weigh({bytes.line(slot(y)) - radius_, bytes.pitch},
                          {bytes.line(slot(y + down)) - radius_ + across, bytes.pitch},
                          colour_weights_, weight, width + 2 * radius_,
                          pair_weights(y, index) - radius_);
      if (y < band.begin) continue;
      taps[2 * index] = {pair_weights(y, index), floats.line(slot(y + down)) + across};
      taps[2 * index + 1] = {pair_weights(y - down, index) - across,
                             floats.line(slot(y - down)) - across};
    }
    if (y >= band.begin)
      work_.kernels.blend(floats[slot(y)], taps, 2 * offset_count_, width, to[y]);
  }
}

}  // namespace yolo::enhance
