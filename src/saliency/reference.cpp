#include "saliency/reference.hpp"

#include <cstdlib>

#include "base/text.hpp"

namespace yolo::saliency {
namespace {

using Grids = std::vector<Grid>;

template <class Value>
Grid grid_of(Size size, const Value& value) {
  Grid grid{size, {}};
  grid.values.reserve(static_cast<std::size_t>(size.width) * size.height);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x)
      grid.values.push_back(static_cast<std::int16_t>(value(x, y)));
  }
  return grid;
}

int mean(int a, int b, int rounding = 1) { return (a + b + rounding) >> 1; }

// [1 4 6 4 1] / 16, as five means of two.
template <class Tap>
int blurred(int rounding, const Tap& tap) {
  const int even = mean(mean(mean(tap(-2), tap(2), rounding), tap(0), rounding), tap(0), rounding);
  return mean(even, mean(tap(-1), tap(1), rounding), rounding);
}

// One pass rounds up and the other down, so that levels do not drift.
Grid halved(const Grid& from) {
  const Grid down = grid_of({from.size.width, (from.size.height + 1) / 2}, [&](int x, int y) {
    return blurred(1, [&](int tap) { return from(x, 2 * y + tap); });
  });
  return grid_of({(from.size.width + 1) / 2, down.size.height}, [&](int x, int y) {
    return blurred(0, [&](int tap) { return down(2 * x + tap, y); });
  });
}

Grid enlarged(const Grid& from, Size size) {
  return grid_of(size, [&](int x, int y) {
    const auto across = [&](int row) { return mean(from(x / 2, row), from((x + 1) / 2, row)); };
    return mean(across(y / 2), across((y + 1) / 2));
  });
}

// Intensity, red-green and blue-yellow.
Grids colour_features(const Grids& rgb) {
  const Size size = rgb[0].size;
  const Grid sum =
      grid_of(size, [&](int x, int y) { return rgb[0](x, y) + rgb[1](x, y) + rgb[2](x, y); });
  const int dark = dark_limit(*std::max_element(sum.values.begin(), sum.values.end()));
  const auto opponent = [&](Feature feature) {
    return grid_of(size, [&](int x, int y) {
      const int r = rgb[0](x, y);
      const int g = rgb[1](x, y);
      const int b = rgb[2](x, y);
      const int difference = feature == kRedGreen
                                 ? std::max(r - mean(g, b), 0) - std::max(g - mean(r, b), 0)
                                 : std::max(b - mean(r, g), 0) - std::max(std::min(r, g) - b, 0);
      // Colour fades in above the dark, or noise around that level would make edges.
      const int most = 2 * std::max(sum(x, y) - dark, 0);
      const int divisor = std::max(sum(x, y), 1);
      const int quotient =
          ((std::clamp(difference, -most, most) + divisor) << (kOpponentBits - 1)) / divisor;
      return std::min(quotient, (1 << kOpponentBits) - 1) << (14 - kOpponentBits);
    });
  };
  return {sum, opponent(kRedGreen), opponent(kBlueYellow)};
}

// An envelope, and that times the cosine and the sine of a wave of 4 pixels.
using Taps = std::array<int, 9>;
constexpr Taps kEnvelope = {1, 2, 4, 6, 6, 6, 4, 2, 1};
constexpr Taps kEven = {1, 0, -4, 0, 6, 0, -4, 0, 1};
constexpr Taps kOdd = {0, 2, 0, -6, 0, 6, 0, -2, 0};

// Each filter has a gain of 16.
Grid filtered(const Grid& from, const Taps& taps, int step_x, int step_y) {
  return grid_of(from.size, [&](int x, int y) {
    int sum = 0;
    for (int tap = -4; tap <= 4; ++tap)
      sum += taps[tap + 4] * from(x + tap * step_x, y + tap * step_y);
    return taps == kEnvelope ? sum >> 1 : sum;
  });
}

int length_of(int a, int b) {
  const int longer = std::max(std::abs(a), std::abs(b));
  const int shorter = std::min(std::abs(a), std::abs(b));
  const auto along = [&](int direction) {
    return (longer * kCosines[direction] >> 15) + (shorter * kSines[direction] >> 15);
  };
  return std::max(along(0), along(1));
}

// The strength of lines at 0, 45, 90 and 135 degrees, anticlockwise from the horizontal.
Grids angle_features(const Grid& intensity) {
  const Size size = intensity.size;
  const Grid input =
      grid_of(size, [&](int x, int y) { return (intensity(x, y) >> 3) - kGaborMiddle; });
  const auto response = [&](const Taps& down, const Taps& across, int shift) {
    Grid grid = filtered(input, down, 0, 1);
    grid =
        filtered(grid_of(size, [&](int x, int y) { return (grid(x, y) + 8) >> 4; }), across, 1, 0);
    return grid_of(size, [&](int x, int y) { return grid(x, y) >> shift; });
  };
  const auto straight = [&](const Grid& even, const Grid& odd) {
    return grid_of(size, [&](int x, int y) { return length_of(even(x, y), odd(x, y)); });
  };
  const Grids parts = {response(kEven, kEven, 2), response(kOdd, kOdd, 2), response(kOdd, kEven, 2),
                       response(kEven, kOdd, 2)};
  const auto diagonal = [&](int sign) {
    return grid_of(size, [&](int x, int y) {
      return length_of(parts[0](x, y) - sign * parts[1](x, y),
                       parts[2](x, y) + sign * parts[3](x, y));
    });
  };
  return {straight(response(kEven, kEnvelope, 1), response(kOdd, kEnvelope, 1)), diagonal(1),
          straight(response(kEnvelope, kEven, 1), response(kEnvelope, kOdd, 1)), diagonal(-1)};
}

struct Map {
  Grid grid;
  int floor;
};

void enter(Contest& contest, const Map& map) {
  const Grid& grid = map.grid;
  const auto [lowest, highest] = std::minmax_element(grid.values.begin(), grid.values.end());
  const Tops tops = {{std::max<int>(*highest, 0), std::max(-*lowest, 0)}};
  contest.enter(tops, map.floor, [&](bool negative, int threshold) {
    const auto value = [&](int x, int y) { return negative ? -grid(x, y) : grid(x, y); };
    Peaks peaks{};
    for (int y = 0; y < grid.size.height; ++y) {
      for (int x = 0; x < grid.size.width; ++x) {
        if (value(x, y) > threshold && is_peak(grid.size, x, y, value))
          peaks = {peaks.count + 1, peaks.sum + value(x, y)};
      }
    }
    return peaks;
  });
}

// Normalises maps and sums them. They come in `levels` equal groups, each a level coarser.
Map combined(const std::vector<Map>& maps, std::size_t levels) {
  Contest contest;
  for (const Map& map : maps) enter(contest, map);
  Grid sum = grid_of(maps[0].grid.size, [](int /*x*/, int /*y*/) { return 0; });
  for (std::size_t at = 0; at < maps.size(); ++at) {
    if (at > 0 && at % (maps.size() / levels) == 0) sum = halved(sum);
    const Weight weight = contest.weight(static_cast<int>(at));
    sum = grid_of(sum.size, [&](int x, int y) {
      const int value = maps[at].grid(x, y);
      return sum(x, y) +
             ((std::abs(value) << weight.shift) * weight.gains[value < 0 ? 1 : 0] >> 15);
    });
  }
  return {sum, contest.floor()};
}

// Numbers the stages, and shows them.
class Stages {
 public:
  explicit Stages(const Observer& observer) : observer_(observer) {}

  int add(const std::string& name, const std::vector<int>& inputs, const Grids& grids) {
    if (observer_) observer_(name, inputs, grids);
    return ++last_;
  }
  int add(const std::string& name, const Grids& grids) { return add(name, {last_}, grids); }
  int add(const std::string& name, const std::vector<int>& inputs, const std::vector<Map>& maps) {
    Grids grids;
    for (const Map& map : maps) grids.push_back(map.grid);
    return add(name, inputs, grids);
  }

 private:
  const Observer& observer_;
  int last_ = -2;
};

// Red, green and blue at level 0. Only the last halving keeps fractions.
Grids finest_colours(const ImageView& picture, int halvings, Stages& stages) {
  const int bytes = bytes_per_pixel(picture.format);
  const bool reversed = picture.format == PixelFormat::kBgr || picture.format == PixelFormat::kBgra;
  Grids rgb;
  for (int colour = 0; colour < 3; ++colour) {
    const std::uint8_t* first = picture.pixels + (bytes == 1 ? 0 : reversed ? 2 - colour : colour);
    rgb.push_back(grid_of({picture.width, picture.height}, [&](int x, int y) {
      return first[y * picture.stride + std::ptrdiff_t{x} * bytes];
    }));
  }
  stages.add("picture", std::vector<int>(), rgb);
  for (int left = halvings; left > 1; --left) {
    for (Grid& grid : rgb) grid = halved(grid);
    stages.add("halved", rgb);
  }
  for (Grid& grid : rgb) {
    grid = grid_of(grid.size, [&](int x, int y) { return grid(x, y) << kColourBits; });
    if (halvings > 0) grid = halved(grid);
  }
  stages.add("colours", rgb);
  return rgb;
}

}  // namespace

Grid reference_map(const ImageView& picture, const Scales& scales, const Observer& observer) {
  Stages stages(observer);
  std::vector<Grids> pyramid;
  std::vector<int> pyramid_stages;
  Grids features = colour_features(finest_colours(picture, scales.halvings, stages));
  for (int level = 0; level < scales.depth(); ++level) {
    for (Grid& grid : angle_features(features[kIntensity])) features.push_back(std::move(grid));
    pyramid.push_back(features);
    pyramid_stages.push_back(stages.add(text("features ", level), features));
    features = {halved(features[0]), halved(features[1]), halved(features[2])};
  }

  // Intensity, colour, and each angle.
  std::array<std::vector<Map>, 2 + kAngles> channels;
  std::vector<int> contrast_stages;
  for (int centre = 0; centre < kCentres; ++centre) {
    for (const int surround : {centre + scales.gap, centre + scales.gap + 1}) {
      Grids contrasts;
      for (int feature = 0; feature < kFeatures; ++feature) {
        Grid around = pyramid[surround][feature];
        for (int level = surround - 1; level >= centre; --level)
          around = enlarged(around, scales.size(level));
        contrasts.push_back(grid_of(around.size, [&](int x, int y) {
          const int difference = pyramid[centre][feature](x, y) - around(x, y);
          return feature < kFirstAngle ? difference : std::abs(difference);
        }));
        channels[feature < kBlueYellow ? feature : feature - 1].push_back(
            {contrasts.back(), Contest::kFeatureFloor});
      }
      contrast_stages.push_back(stages.add(text("contrast ", centre, '-', surround),
                                           {pyramid_stages[centre], pyramid_stages[surround]},
                                           contrasts));
    }
  }

  std::vector<Map> sums;
  sums.reserve(channels.size());
  for (const std::vector<Map>& maps : channels) sums.push_back(combined(maps, kCentres));
  const int sums_stage = stages.add("sums", contrast_stages, sums);
  sums = {sums[0], sums[1], combined({sums.begin() + 2, sums.end()}, 1)};
  stages.add("conspicuity", {sums_stage}, sums);
  Grid map = combined(sums, 1).grid;
  stages.add("saliency", {map});
  return map;
}

}  // namespace yolo::saliency
