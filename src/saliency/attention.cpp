#include "saliency/attention.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/text.hpp"
#include "saliency/reference.hpp"
#include "yolo/results.hpp"

namespace yolo::saliency {
namespace {

constexpr int kTileSide = 128;  // Pixels that are magnified at once, as floats.

// What a fixation inhibits.
int focus_radius(Size image) { return std::max(std::min(image.width, image.height) / 6, 1); }

int highest_value(const Plane& map) {
  std::int16_t top = 0;
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) top = std::max(top, map.values[y * map.pitch + x]);
  }
  return top;
}

// The pixel at the top of a parabola through a peak and its neighbours.
template <class Value>
int summit(int at, int count, int step, const Value& value) {
  if (at == 0 || at == count - 1) return at * step;
  const std::int64_t before = value(at - 1);
  const std::int64_t after = value(at + 1);
  return at * step +
         static_cast<int>(step * (after - before) / (2 * (2 * value(at) - before - after)));
}

// What a level of the map keeps of a picture, out of 256, and what it adds to red, green and blue.
struct Tint {
  int kept;
  std::array<int, 3> added;
};

Tint tint_of(int level) {
  const int heat = level * level / 400;
  return {(96 + level * 160 / 255) * (256 - heat) / 256,
          {255 * heat, std::max(2 * level - 290, 0) * heat, 0}};
}

}  // namespace

void find_fixations(const Plane& map, int step, Size image, int count,
                    std::vector<Fixation>& fixations) {
  const auto value = [&](int x, int y) -> int { return map.values[y * map.pitch + x]; };
  const auto top = static_cast<float>(highest_value(map));
  fixations.clear();
  fixations.reserve(static_cast<std::size_t>(map.width + 1) * (map.height + 1) / 4);
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      if (value(x, y) == 0 || !is_peak({map.width, map.height}, x, y, value)) continue;
      fixations.push_back({summit(x, map.width, step, [&](int at) { return value(at, y); }),
                           summit(y, map.height, step, [&](int at) { return value(x, at); }),
                           static_cast<float>(value(x, y)) / top});
    }
  }
  std::sort(fixations.begin(), fixations.end(), [](const Fixation& a, const Fixation& b) {
    return std::tie(b.strength, a.y, a.x) < std::tie(a.strength, b.y, b.x);
  });

  const std::int64_t radius = focus_radius(image);
  auto end = fixations.begin();
  for (const Fixation peak : fixations) {
    if (end - fixations.begin() == count) break;
    const auto inhibits = [&](const Fixation& earlier) {
      const std::int64_t x = peak.x - earlier.x;
      const std::int64_t y = peak.y - earlier.y;
      return x * x + y * y <= radius * radius;
    };
    if (std::none_of(fixations.begin(), end, inhibits)) *end++ = peak;
  }
  fixations.erase(end, fixations.end());
}

void to_levels(const Plane& map, std::vector<std::uint8_t>& levels) {
  const int top = std::max(highest_value(map), 1);
  levels.resize(static_cast<std::size_t>(map.width) * map.height);
  std::uint8_t* to = levels.data();
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x)
      *to++ = static_cast<std::uint8_t>((map.values[y * map.pitch + x] * 255 + top / 2) / top);
  }
}

// The resizer aligns corners, so tiles that share their edges join exactly.
void Magnifier::magnify(const ImageView& from, int step, Size size, int channels,
                        std::uint8_t* to) {
  const std::ptrdiff_t pitch = std::ptrdiff_t{size.width} * channels;
  const int cells = std::max(kTileSide / step, 1);
  for (int top = 0; top < std::max(from.height - 1, 1); top += cells) {
    for (int left = 0; left < std::max(from.width - 1, 1); left += cells) {
      const ImageView part = {
          from.pixels + top * from.stride + std::ptrdiff_t{left} * bytes_per_pixel(from.format),
          std::min(cells + 1, from.width - left), std::min(cells + 1, from.height - top),
          from.format, from.stride};
      const Shape shape = {channels, (part.height - 1) * step + 1, (part.width - 1) * step + 1};
      tile_.resize(std::max(tile_.size(), shape.count()));
      resizer_.resize(part, Fit::kStretch, Resize::kArea, shape, tile_.data());
      const std::ptrdiff_t length = std::ptrdiff_t{shape.width} * channels;
      for (int y = 0; y < shape.height; ++y) {
        const float* values = tile_.data() + y * length;
        // NOLINTBEGIN(bugprone-incorrect-roundings): none is negative, and lround is slow
        std::transform(values, values + length,
                       to + (top * step + y) * pitch + std::ptrdiff_t{left} * step * channels,
                       [](float value) { return static_cast<int>(value * 255 + 0.5F); });
        // NOLINTEND(bugprone-incorrect-roundings)
      }
    }
  }
  const int last_row = (from.height - 1) * step;
  for (int y = 0; y < size.height; ++y) {
    std::uint8_t* const row = to + y * pitch;
    if (y > last_row) {
      std::copy_n(row - pitch, pitch, row);
      continue;
    }
    for (std::ptrdiff_t at = (std::ptrdiff_t{from.width - 1} * step + 1) * channels; at < pitch;
         ++at)
      row[at] = row[at - channels];
  }
}

void draw_attention(Image& image, const ImageView& map, const std::vector<Fixation>& fixations) {
  std::array<Tint, 256> tints{};
  for (int level = 0; level < 256; ++level) tints[level] = tint_of(level);
  for (int y = 0; y < map.height; ++y) {
    const std::uint8_t* levels = map.pixels + y * map.stride;
    std::uint8_t* pixel = image.pixel(0, y);
    for (int x = map.width; x > 0; --x, pixel += 4) {
      const Tint tint = tints[*levels++];
      for (int colour = 0; colour < 3; ++colour)
        pixel[colour] = (pixel[colour] * tint.kept + tint.added[colour]) >> 8;
    }
  }

  const int half = focus_radius({map.width, map.height}) / 2;
  const auto within = [](int at, int side) { return static_cast<float>(std::clamp(at, 0, side)); };
  std::vector<std::string> labels(fixations.size());
  std::vector<Detection> boxes;
  for (const auto [x, y, strength] : fixations) {
    const std::string& label = labels[boxes.size()] = text('#', boxes.size() + 1);
    boxes.push_back({static_cast<int>(boxes.size()),
                     label,
                     strength,
                     {within(x - half, map.width), within(y - half, map.height),
                      within(x + half + 1, map.width), within(y + half + 1, map.height)}});
  }
  draw(image, boxes);
}

}  // namespace yolo::saliency
