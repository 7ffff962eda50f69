// Itti and Koch's model in plain floats, which shares no code with the library's.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "yolo/saliency.hpp"

namespace yolo::test {
namespace itti {

template <class Value>
struct Field {
  int width = 0;
  int height = 0;
  std::vector<Value> values;

  Field() = default;
  template <class Make>
  Field(int columns, int rows, const Make& make) : width(columns), height(rows) {
    values.reserve(static_cast<std::size_t>(width) * height);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) values.push_back(make(x, y));
    }
  }
  Value operator()(int x, int y) const {
    return values[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  }
};
using Reals = Field<float>;
using Waves = Field<std::complex<float>>;

inline float top_of(const Reals& map) {
  return *std::max_element(map.values.begin(), map.values.end());
}

inline Reals coarser(const Reals& from) {
  const Reals down(from.width, (from.height + 1) / 2, [&](int x, int y) {
    const auto at = [&](int tap) { return from(x, 2 * y + tap); };
    return (at(-2) + 4 * at(-1) + 6 * at(0) + 4 * at(1) + at(2)) / 16;
  });
  return {(from.width + 1) / 2, down.height, [&](int x, int y) {
            const auto at = [&](int tap) { return down(2 * x + tap, y); };
            return (at(-2) + 4 * at(-1) + 6 * at(0) + 4 * at(1) + at(2)) / 16;
          }};
}

inline float interpolated(const Reals& from, int x, int y, int factor) {
  const auto mix = [&](float a, float b, int at) {
    return a + (b - a) * static_cast<float>(at % factor) / static_cast<float>(factor);
  };
  const auto across = [&](int row) {
    return mix(from(x / factor, row), from(x / factor + 1, row), x);
  };
  return mix(across(y / factor), across(y / factor + 1), y);
}

// The wave turns by this many quarters from one pixel to the next.
inline Reals gabor_energy(const Reals& from, int quarters_x, int quarters_y) {
  const auto filter = [](const auto& field, int quarters, int step_x, int step_y) {
    constexpr float kWindow[] = {1, 2, 4, 6, 6, 6, 4, 2, 1};
    std::complex<float> taps[9];
    for (int tap = 0; tap < 9; ++tap)
      taps[tap] = std::polar(kWindow[tap] / 32, static_cast<float>(quarters * tap * M_PI / 2));
    return Waves(field.width, field.height, [&](int x, int y) {
      std::complex<float> sum;
      for (int tap = -4; tap <= 4; ++tap)
        sum += taps[tap + 4] * field(x + tap * step_x, y + tap * step_y);
      return sum;
    });
  };
  const Waves waves = filter(filter(from, quarters_x, 1, 0), quarters_y, 0, 1);
  return {from.width, from.height, [&](int x, int y) { return 2 * std::abs(waves(x, y)); }};
}

// Adds N(map), for the positive part of `sign * map`, whose full range is at least `floor`.
inline void add_normalised(const Reals& map, float sign, float floor, Reals& sum) {
  const Reals part(map.width, map.height,
                   [&](int x, int y) { return std::max(sign * map(x, y), 0.0F); });
  const float top = top_of(part);
  std::vector<float> peaks;
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      bool highest = part(x, y) > top / 10;
      for (int row = std::max(y - 1, 0); highest && row <= y + 1; ++row) {
        for (int column = std::max(x - 1, 0); column <= x + 1; ++column) {
          const bool wins_ties = column < map.width && std::pair(row, column) < std::pair(y, x);
          if (wins_ties ? part(column, row) >= part(x, y) : part(column, row) > part(x, y))
            highest = false;
        }
      }
      if (highest) peaks.push_back(part(x, y) / top);
    }
  }
  std::sort(peaks.begin(), peaks.end());
  float lead = 1;
  for (std::size_t at = 0; at + 1 < peaks.size(); ++at)
    lead -= peaks[at] / static_cast<float>(peaks.size() - 1);
  for (std::size_t at = 0; at < sum.values.size(); ++at)
    sum.values[at] += part.values[at] * lead * lead / std::max(top, floor);
}

inline Reals blank_like(const Reals& map) {
  return {map.width, map.height, [](int /*x*/, int /*y*/) { return 0.0F; }};
}

using Levels = std::vector<Reals>;

inline Reals across_scales(const std::vector<Levels>& pyramids, bool two_signs, float floor) {
  const int gap = static_cast<int>(pyramids[0].size()) - 4;
  Reals sum = blank_like(pyramids[0][0]);
  for (int centre = 0; centre < 3; ++centre) {
    if (centre > 0) sum = coarser(sum);
    for (const Levels& pyramid : pyramids) {
      for (const int apart : {gap, gap + 1}) {
        const Reals contrast(sum.width, sum.height, [&](int x, int y) {
          return pyramid[centre](x, y) - interpolated(pyramid[centre + apart], x, y, 1 << apart);
        });
        const Reals size(sum.width, sum.height,
                         [&](int x, int y) { return std::abs(contrast(x, y)); });
        if (!two_signs) {
          add_normalised(size, 1, floor, sum);
          continue;
        }
        for (const float sign : {1.0F, -1.0F})
          add_normalised(contrast, sign, std::max(top_of(size), floor), sum);
      }
    }
  }
  return sum;
}

inline Reals float_saliency(const ImageView& image, int levels) {
  const int finest = (levels - 5) / 2;
  Levels rgb;
  for (int colour = 0; colour < 3; ++colour) {
    Reals plane(image.width, image.height,
                [&](int x, int y) { return image.pixels[(y * image.width + x) * 4 + colour]; });
    while (std::max(plane.width, plane.height) > 800 >> finest) plane = coarser(plane);
    rgb.push_back(plane);
  }
  const auto pyramid = [&](const auto& feature) {
    Levels all = {Reals(rgb[0].width, rgb[0].height, [&](int x, int y) {
      return feature(rgb[0](x, y), rgb[1](x, y), rgb[2](x, y));
    })};
    for (int level = finest + 1; level < levels; ++level) all.push_back(coarser(all.back()));
    return all;
  };
  const Levels intensity = pyramid([](float r, float g, float b) { return (r + g + b) / 3; });
  const float dark = top_of(intensity[0]) / 10;
  const auto opponent = [&](bool red_green) {
    return pyramid([&](float r, float g, float b) {
      const float i = (r + g + b) / 3;
      const auto tuned = [](float value) { return std::max(value, 0.0F); };
      const float hue = red_green
                            ? tuned(r - (g + b) / 2) - tuned(g - (r + b) / 2)
                            : tuned(b - (r + g) / 2) - tuned((r + g) / 2 - std::abs(r - g) / 2 - b);
      return i > dark ? std::clamp(hue, 6 * (dark - i), 6 * (i - dark)) / i : 0;
    });
  };

  constexpr float kFloor = 1.0F / 16;
  Reals map = blank_like(intensity[2]);
  Reals orientation = map;
  for (const auto& [x, y] : {std::pair(0, 1), std::pair(1, 1), std::pair(1, 0), std::pair(1, -1)}) {
    Levels angle;
    for (const Reals& level : intensity) angle.push_back(gabor_energy(level, x, y));
    add_normalised(across_scales({angle}, false, 2), 1, kFloor, orientation);
  }
  add_normalised(orientation, 1, kFloor, map);
  add_normalised(across_scales({intensity}, true, 2), 1, kFloor, map);
  add_normalised(across_scales({opponent(true), opponent(false)}, true, 0.07F), 1, kFloor, map);
  return map;
}

}  // namespace itti

/// Of the library's coarse map with the float one. The image is RGBA, and longer than 100 pixels.
inline double correlation_with_floats(const ImageView& image, int levels = 9) {
  Saliency saliency({levels, 1, ""});
  saliency.analyse(image);
  const ImageView fixed = saliency.coarse_map();
  const itti::Reals floats = itti::float_saliency(image, levels);
  REQUIRE(fixed.width == floats.width);
  REQUIRE(fixed.height == floats.height);
  const auto count = static_cast<double>(floats.values.size());
  const auto covariance = [&](const auto* a, const auto* b) {
    double products = 0;
    double sum_a = 0;
    double sum_b = 0;
    for (std::size_t at = 0; at < floats.values.size(); ++at) {
      products += static_cast<double>(a[at]) * b[at];
      sum_a += a[at];
      sum_b += b[at];
    }
    return products - sum_a * sum_b / count;
  };
  const float* exact = floats.values.data();
  return covariance(fixed.pixels, exact) /
         std::sqrt(covariance(fixed.pixels, fixed.pixels) * covariance(exact, exact));
}

}  // namespace yolo::test
