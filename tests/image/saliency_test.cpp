#include "support/saliency.hpp"

#include <cmath>
#include <cstring>

#include "base/checksum.hpp"
#include "support/checks.hpp"
#include "support/graphs.hpp"
#include "yolo/model.hpp"

namespace yolo::test {
namespace {

using Paint = std::array<std::uint8_t, 3>;

// A disc, or with a direction a bar.
struct Mark {
  Paint paint;
  std::optional<double> degrees = std::nullopt;
};

Image painted(Size size, Paint paint) {
  Image image(size.width, size.height);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) std::memcpy(image.pixel(x, y), paint.data(), 3);
  }
  return image;
}

void put_mark(Image& image, int at_x, int at_y, int radius, const Mark& mark) {
  const double cosine = std::cos(mark.degrees.value_or(0) * M_PI / 180);
  const double sine = std::sin(mark.degrees.value_or(0) * M_PI / 180);
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      if (x * x + y * y > radius * radius) continue;
      if (!mark.degrees || std::abs(x * sine + y * cosine) < radius / 5.0)
        std::memcpy(image.pixel(at_x + x, at_y + y), mark.paint.data(), 3);
    }
  }
}

std::string pixels_of(const ImageView& view) {
  return {reinterpret_cast<const char*>(view.pixels),
          static_cast<std::size_t>(view.width) * view.height * bytes_per_pixel(view.format)};
}

// All that a caller can see.
std::string outcome_of(Saliency& saliency, const ImageView& image) {
  saliency.analyse(image);
  const std::vector<Fixation>& fixations = saliency.fixations(1000);
  return pixels_of(saliency.coarse_map()) + pixels_of(saliency.map()) +
         std::string(reinterpret_cast<const char*>(fixations.data()),
                     fixations.size() * sizeof(Fixation));
}

// Squares of random bytes, or of the extreme ones, which bring sums closest to overflow.
std::vector<std::uint8_t> random_squares(Random& random, Size size, int pixel_bytes) {
  const bool extreme = random.one_in(2);
  std::array<std::uint8_t, 1021> palette{};
  for (std::uint8_t& byte : palette)
    byte = extreme ? random.among({0, 255}) : random.between(0, 255);
  const int shift = random.between(0, 4);
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(size.width) * size.height * pixel_bytes);
  std::uint8_t* to = bytes.data();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x, to += pixel_bytes)
      std::memcpy(to, &palette[((y >> shift) * 389 + (x >> shift) * 4) % 1017], pixel_bytes);
  }
  return bytes;
}

TEST_CASE("the first fixation lands on the odd item") {
  constexpr Paint kBlack = {0, 0, 0};
  constexpr Paint kMiddle = {128, 128, 128};
  constexpr Paint kWhite = {255, 255, 255};
  struct Display {
    const char* name;
    Paint ground;
    Mark usual;
    Mark odd;
  };
  Saliency saliency({9, 1, ""});
  Random random(1);
  for (const Display& display :
       std::vector<Display>{{"red among green", kBlack, {{0, 200, 0}}, {{200, 0, 0}}},
                            {"green among red", kWhite, {{220, 40, 40}}, {{40, 180, 40}}},
                            {"yellow among blue", kMiddle, {{0, 0, 220}}, {{220, 220, 0}}},
                            {"bright among dim", kBlack, {{100, 100, 100}}, {kWhite}},
                            {"dark among pale", kWhite, {{170, 170, 170}}, {kBlack}},
                            {"white among black", kMiddle, {kBlack}, {kWhite}},
                            {"upright among level", kBlack, {kWhite, 0}, {kWhite, 90}},
                            {"slanted among upright", kWhite, {kBlack, 90}, {kBlack, 45}},
                            {"one slant among the other", kMiddle, {kWhite, 45}, {kWhite, 135}}}) {
    for (const int cell : {24, 46, 92}) {
      Image image = painted({7 * cell, 5 * cell}, display.ground);
      const int odd = random.between(0, 34);
      const auto middle = [&](int index) { return index * cell + cell / 2; };
      for (int at = 0; at < 35; ++at)
        put_mark(image, middle(at % 7), middle(at / 7), cell * 3 / 10,
                 at == odd ? display.odd : display.usual);
      saliency.analyse(image);
      const Fixation first = saliency.fixations(1).at(0);
      INFO(std::string(display.name), ", in cells of ", cell, ", at ", odd);
      CHECK(std::hypot(first.x - middle(odd % 7), first.y - middle(odd / 7)) <= cell * 0.3);
    }
  }
}

TEST_CASE("fixations go from the strongest spot to the weakest, and are where the map peaks") {
  Image image = painted({643, 481}, {0, 0, 0});
  const std::vector<Fixation> spots = {{535, 121, 250}, {105, 390, 180}, {298, 200, 110}};
  for (const auto [x, y, strength] : spots) {
    const auto level = static_cast<std::uint8_t>(strength);
    put_mark(image, x, y, 12, {{level, level, level}});
  }
  for (const int levels : {9, 7, 5}) {
    INFO(levels, " levels");
    Saliency saliency({levels, 1, ""});
    saliency.analyse(image);
    const std::vector<Fixation> found = saliency.fixations(3);
    const ImageView map = saliency.map();
    REQUIRE(found.size() == 3);
    CHECK(found[0].strength == 1);
    for (std::size_t at = 0; at < 3; ++at) {
      CHECK(std::hypot(found[at].x - spots[at].x, found[at].y - spots[at].y) <=
            (levels == 9 ? 3 : 12));
      CHECK(map.pixels[found[at].y * map.stride + found[at].x] > 200 * found[at].strength);
    }
    CHECK(saliency.fixations(0).empty());
  }
}

TEST_CASE("the full-size map interpolates the coarse one") {
  Random random(2);
  Saliency saliency({9, 1, ""});
  for (const Size size : {Size{431, 290}, Size{60, 41}, Size{9, 20}, Size{2100, 3}, Size{1, 700}}) {
    const std::vector<std::uint8_t> bytes = random_squares(random, size, 1);
    saliency.analyse({bytes.data(), size.width, size.height, PixelFormat::kGray});
    const ImageView coarse = saliency.coarse_map();
    const ImageView map = saliency.map();
    REQUIRE((map.width == size.width && map.height == size.height));
    const int step = saliency.step();
    double worst = 0;
    for (int y = 0; y < size.height; y += 1 + y % 3) {
      for (int x = 0; x < size.width; ++x) {
        const auto at = [&](int right, int down) {
          return coarse.pixels[std::min(y / step + down, coarse.height - 1) * coarse.width +
                               std::min(x / step + right, coarse.width - 1)] *
                 static_cast<double>(right == 1 ? x % step : step - x % step) *
                 (down == 1 ? y % step : step - y % step) / step / step;
        };
        worst = std::max(worst, std::abs(at(0, 0) + at(0, 1) + at(1, 0) + at(1, 1) -
                                         map.pixels[y * map.stride + x]));
      }
    }
    CHECK(worst < 0.501);
  }
}

TEST_CASE("a flat picture of any size has a black map and no fixations") {
  for (const std::string& isa : instruction_sets()) {
    Saliency saliency({9, 2, isa});
    for (const Size size : {Size{1, 1}, Size{2, 3}, Size{1, 900}, Size{1700, 1}, Size{203, 11}}) {
      for (const Paint paint : {Paint{0, 0, 0}, Paint{255, 255, 255}, Paint{201, 33, 7}}) {
        saliency.analyse(painted(size, paint));
        CHECK(pixels_of(saliency.map()) ==
              std::string(static_cast<std::size_t>(size.width) * size.height, '\0'));
        CHECK(saliency.fixations(5).empty());
      }
    }
  }
}

TEST_CASE("saliency has the reference's bits on every instruction set and thread count") {
  Random random(3);
  for (int levels = 5; levels <= 9; ++levels) {
    Saliency reference({levels, 1, "reference"});
    std::vector<Saliency> tuned;  // They keep their memory from one size to the next.
    for (const std::string& isa : instruction_sets())
      tuned.emplace_back(SaliencyOptions{levels, random.between(1, 4), isa});
    for (unsigned trial = 0; trial < trials(levels == 9 ? 20 : 3); ++trial) {
      Size size = {random.between(1, random.among({8, 130, 420, 1700})), 0};
      size.height = random.between(1, std::min(size.width, 8000 / size.width + 3));
      if (random.one_in(2)) std::swap(size.width, size.height);
      const auto format = static_cast<PixelFormat>(random.between(0, 4));
      const std::vector<std::uint8_t> bytes = random_squares(random, size, bytes_per_pixel(format));
      const ImageView image = {bytes.data(), size.width, size.height, format};
      const std::string expected = outcome_of(reference, image);
      for (std::size_t isa = 1; isa < tuned.size(); ++isa) {
        INFO(instruction_sets()[isa], ", ", levels, " levels, ", size.width, "x", size.height);
        CHECK(crc32(outcome_of(tuned[isa], image)) == crc32(expected));
      }
    }
  }
}

TEST_CASE("saliency gives the same bits on every architecture, from any layout of the pixels") {
  const Image scene = Image::read(kScene);
  const ImageView rgba = scene;
  Saliency reference({9, 1, "reference"});
  Saliency saliency({9, 3, ""});
  const std::string expected = outcome_of(reference, scene);
  CHECK(crc32(expected) == 1695814955);  // As on x86-64.

  const std::ptrdiff_t stride = rgba.width * 3 + 5;
  std::vector<std::uint8_t> bottom_up(stride * rgba.height);
  std::uint8_t* const top = bottom_up.data() + stride * (rgba.height - 1);
  for (std::ptrdiff_t y = 0; y < rgba.height; ++y) {
    for (std::ptrdiff_t x = 0; x < rgba.width; ++x) {
      const std::uint8_t* pixel = rgba.pixels + (y * rgba.width + x) * 4;
      std::reverse_copy(pixel, pixel + 3, top - y * stride + x * 3);
    }
  }
  CHECK(crc32(outcome_of(saliency, {top, rgba.width, rgba.height, PixelFormat::kBgr, -stride})) ==
        crc32(expected));
}

#ifndef YOLO_EMULATED
TEST_CASE("the fixed-point map follows the float model") {
  const Image scene = Image::read(kScene);
  const auto middle = [&](int width, int height) {
    const std::ptrdiff_t stride = scene.width() * 4L;
    const std::uint8_t* const corner = ImageView(scene).pixels +
                                       (scene.height() - height) / 2 * stride +
                                       (scene.width() - width) / 2 * 4L;
    return Image({corner, width, height, scene.format(), stride});
  };
  CHECK(correlation_with_floats(middle(410, 200)) >= 0.99);
  CHECK(correlation_with_floats(middle(120, 90), 5) >= 0.99);
}
#endif

TEST_CASE("saliency refuses what it cannot take") {
  CHECK_CONTAINS(error_of([] { Saliency({4, 1, ""}); }), "from 5 to 9");
  CHECK_CONTAINS(error_of([] { Saliency({9, 1, "mmx"}); }), "mmx");
  Saliency saliency({9, 1, ""});
  CHECK_CONTAINS(error_of([&] { saliency.map(); }), "no image");
  saliency.analyse(Image(4, 3));
  CHECK_CONTAINS(error_of([&] { saliency.fixations(-1); }), "negative");
  CHECK_CONTAINS(error_of([&] { saliency.overlay(Image(3, 4), {}); }), "4x3");
  CHECK_CONTAINS(error_of([&] { saliency.analyse({nullptr, 4, 3}); }), "no pixels");
  CHECK_CONTAINS(error_of([&] { saliency.fixations(1); }), "no image");
}

}  // namespace
}  // namespace yolo::test
