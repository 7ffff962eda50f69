// The filters' results are checked against NumPy and OpenCV in scripts/enhance_test.py. These are
// the properties that carry that over to every instruction set, layout and number of threads.
#include "yolo/enhance.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "base/checksum.hpp"
#include "runtime/isa.hpp"
#include "support/graphs.hpp"
#include "yolo/error.hpp"

namespace yolo::test {
namespace {

struct Frame {
  int width;
  int height;
  PixelFormat format = PixelFormat::kRgb;
  int gap = 0;
  std::ptrdiff_t stride = width * bytes_per_pixel(format) + gap;
  std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(stride * height - gap, 77);

  ImageView view() const { return {bytes.data(), width, height, format, stride}; }
  MutableImageView canvas() { return {bytes.data(), width, height, format, stride}; }

  std::uint8_t& at(int x, int y, int channel) {
    if (format == PixelFormat::kGray) channel = 0;
    if (channel < 3 && (format == PixelFormat::kBgr || format == PixelFormat::kBgra))
      channel = 2 - channel;
    return bytes[y * stride + x * bytes_per_pixel(format) + channel];
  }
};

template <class Level>
Frame painted(Frame frame, const Level& level) {
  for (int y = 0; y < frame.height; ++y) {
    for (int x = 0; x < frame.width; ++x) {
      for (int channel = 0; channel < 3; ++channel) frame.at(x, y, channel) = level(x, y, channel);
    }
  }
  return frame;
}

/// Slopes, edges and noise.
Frame murky_frame(int width, int height, std::mt19937& random) {
  const unsigned noise = 1U << random() % 9;
  return painted({width, height}, [&](int x, int y, int channel) {
    return 40 * channel + x * (channel + 1) / 3 + y / 8 % 2 * 60 + random() % noise;
  });
}

Frame filtered(Enhancer& enhancer, const Frame& frame, const EnhanceOptions& options) {
  Frame result{frame.width, frame.height};
  enhancer.apply(frame.view(), result.canvas(), options);
  return result;
}

EnhanceOptions random_filter_options(Filter filter, std::mt19937& random) {
  const auto pick = [&](auto... values) {
    return std::array{values...}[random() % sizeof...(values)];
  };
  EnhanceOptions options{filter};
  options.normalize = pick(false, true);
  options.grid = pick(1, 3, 8);
  options.clip = pick(0.0, 1.0, 4.0, 40.0);
  options.window = pick(1, 3, 9, 15);
  options.radius = pick(0, 2, 7, 50);
  options.epsilon = pick(1e-5, 1e-3, 1.0);
  options.diameter = pick(1, 3, 5, 7);
  options.sigma_color = pick(1.0, 25.0, 200.0);
  options.chroma = pick(0.5, 1.3, 2.0);
  return options;
}

TEST_CASE("filters give the reference's bytes on every instruction set and number of threads") {
  Enhancer reference(1, "reference");
  for (const Isa& isa : usable_isas()) {
    // These live on, so that what one picture leaves in them meets the next.
    Enhancer enhancers[] = {Enhancer(1, isa.name), Enhancer(3, isa.name)};
    for (unsigned seed = 0; seed < trials(24); ++seed) {
      std::mt19937 random(seed);
      const bool wide = seed / kFilters.size() % 4 == 0;
      const auto width = static_cast<int>(wide ? 250 + random() % 30 : 1 + random() % 40);
      const auto height = static_cast<int>(1 + random() % (wide ? 12 : 130));
      const Frame frame = murky_frame(width, height, random);
      const EnhanceOptions options =
          random_filter_options(kFilters[seed % kFilters.size()], random);
      const Frame expected = filtered(reference, frame, options);
      INFO(isa.name, ", seed ", seed);
      for (Enhancer& enhancer : enhancers)
        CHECK(filtered(enhancer, frame, options).bytes == expected.bytes);
    }
  }
}

TEST_CASE("filters give the same bytes on every architecture") {
  // From x86-64, whose results the oracles check.
  const std::uint32_t checksums[] = {456342935,  1023000575, 143685865,
                                     1473538514, 821760296,  706467832};
  std::mt19937 random(5);
  const Frame frame = murky_frame(131, 70, random);
  Enhancer enhancer(1);
  for (std::size_t index = 0; index < kFilters.size(); ++index) {
    const Frame result = filtered(enhancer, frame, {kFilters[index]});
    CHECK(crc32(std::string(result.bytes.begin(), result.bytes.end())) == checksums[index]);
  }
}

TEST_CASE("filters take and give any layout, in place too, and leave the gaps between rows") {
  const PixelFormat formats[] = {PixelFormat::kRgb, PixelFormat::kBgr, PixelFormat::kRgba,
                                 PixelFormat::kBgra};
  std::mt19937 random(1);
  Frame frame = murky_frame(37, 17, random);
  Enhancer enhancer(2);
  for (const Filter filter : kFilters) {
    const EnhanceOptions options = random_filter_options(filter, random);
    Frame plain = filtered(enhancer, frame, options);
    for (const PixelFormat from : formats) {
      const Frame input = painted({37, 17, from, 5}, [&](auto... at) { return frame.at(at...); });
      for (const PixelFormat to : formats) {
        Frame expected = painted({37, 17, to, 5}, [&](auto... at) { return plain.at(at...); });
        for (int index = 0; index < 37 * 17 && bytes_per_pixel(to) == 4; ++index)
          expected.at(index % 37, index / 37, 3) = 255;
        Frame output = from == to ? input : Frame{37, 17, to, 5};
        enhancer.apply(from == to ? output.view() : input.view(), output.canvas(), options);
        CHECK(output.bytes == expected.bytes);
      }
    }

    Frame flipped = painted({37, 17}, [&](int x, int y, int c) { return frame.at(x, 16 - y, c); });
    Frame output{37, 17};
    enhancer.apply({&flipped.at(0, 16, 0), 37, 17, PixelFormat::kRgb, -flipped.stride},
                   output.canvas(), options);
    CHECK(output.bytes == plain.bytes);
  }
}

TEST_CASE("a grey picture stays grey, in either form") {
  const auto level = [](int x, int y, int /*channel*/) { return 30 + x + 2 * y; };
  const Frame gray = painted({40, 30, PixelFormat::kGray}, level);
  Enhancer enhancer(1);
  for (const Filter filter : kFilters) {
    Image result = enhancer.apply(gray.view(), {filter});
    REQUIRE(result.format() == PixelFormat::kGray);
    CHECK(*result.pixel(5, 5) < *result.pixel(39, 29));
    const Frame expected =
        painted({40, 30}, [&](int x, int y, int) { return *result.pixel(x, y); });
    CHECK(filtered(enhancer, painted({40, 30}, level), {filter}).bytes == expected.bytes);
  }
}

TEST_CASE("flat pictures of any size stay flat, and black stays dark") {
  Enhancer enhancer(2);
  for (const Filter filter : kFilters) {
    for (const int side : {1, 2, 9, 40}) {
      for (const std::array<int, 3> colour :
           {std::array{0, 0, 0}, {255, 255, 255}, {90, 90, 90}, {0, 120, 200}, {200, 0, 0}}) {
        INFO(std::string(filter_name(filter)), ", ", side, " pixels of ", colour[0], " ",
             colour[1]);
        const Frame frame = painted({side, side}, [&](int, int, int c) { return colour[c]; });
        Frame result = filtered(enhancer, frame, {filter});
        CHECK(painted(frame, [&](int, int, int c) { return result.at(0, 0, c); }).bytes ==
              result.bytes);
        const bool gray = colour[0] == colour[1];
        if (filter == Filter::kRows || (filter == Filter::kRghs && gray))
          CHECK(result.bytes == frame.bytes);
      }
    }
    CHECK(filtered(enhancer, painted({320, 240}, [](auto...) { return 0; }), {filter}).bytes[0] <
          8);
  }
}

TEST_CASE("filters refuse options and pictures that are out of range") {
  Enhancer enhancer(1);
  Frame frame{4, 3};
  const auto refuses = [&](const auto& change, const char* message) {
    EnhanceOptions options;
    ImageView image = frame.view();
    MutableImageView output = frame.canvas();
    change(options, image, output);
    CHECK_THROWS_WITH_AS(enhancer.apply(image, output, options), doctest::Contains(message), Error);
  };
  refuses([](auto& options, auto&, auto&) { options.gamma = NAN; }, "gamma must be from");
  refuses([](auto& options, auto&, auto&) { options.grid = 0; }, "grid must be from 1 to 64");
  refuses([](auto& options, auto&, auto&) { options.window = 8; }, "window must be odd");
  refuses([](auto& options, auto&, auto&) { options.max_transmission = 0.05; }, "transmission");
  refuses([](auto&, auto& image, auto&) { image.width = 0; }, "is empty");
  refuses([](auto&, auto& image, auto&) { image.width = 70000; }, "65535 pixels a side");
  refuses([](auto&, auto& image, auto&) { image.stride = 11; }, "stride");
  refuses([](auto&, auto&, auto& output) { output.pixels = nullptr; }, "no pixels");
  refuses([](auto&, auto&, auto& output) { output.height = 2; }, "the output is 4x2");
  refuses([](auto&, auto&, auto& output) { output.format = PixelFormat::kGray; }, "grey");
  CHECK(find_filter("RoWS") == Filter::kRows);
  CHECK_THROWS_WITH_AS(find_filter("sharpen"), doctest::Contains("gc, clahe"), Error);
}

}  // namespace
}  // namespace yolo::test
