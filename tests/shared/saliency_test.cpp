#include "support/saliency.hpp"

#include <array>
#include <cmath>
#include <cstring>

#include "support/support.hpp"

namespace yolo::test {
namespace {

// The chance that a pixel which people looked at outscores one that they did not. Ties count half.
double area_under_curve(const ImageView& map, const ImageView& looks) {
  std::array<std::array<double, 256>, 2> counts{};
  for (int at = 0; at < map.width * map.height; ++at)
    ++counts[looks.pixels[at] > 127 ? 1 : 0][map.pixels[at]];
  double wins = 0;
  double positives = 0;
  double negatives = 0;
  for (int level = 0; level < 256; ++level) {
    wins += counts[1][level] * (negatives + counts[0][level] / 2);
    positives += counts[1][level];
    negatives += counts[0][level];
  }
  return wins / positives / negatives;
}

TEST_CASE("saliency predicts where people look in MIT1003") {
  const fs::path folder = shared_path("data/images/saliency/mit1003");
  Saliency saliency;
  double sum = 0;
  int count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "stimuli")) {
    const Image looks = Image::read(folder / "fixation-maps" / entry.path().filename(), true);
    saliency.analyse(Image::read(entry.path()));
    const ImageView map = saliency.map();
    REQUIRE((map.width == looks.width() && map.height == looks.height()));
    sum += area_under_curve(map, looks);
    ++count;
  }
  REQUIRE(count == 20);
  MESSAGE("mean AUC ", sum / count);
  CHECK(sum / count >= 0.70);
}

TEST_CASE("on a photograph, the fixed-point map follows the float model") {
  const fs::path folder = shared_path("data/images/saliency");
  CHECK(correlation_with_floats(Image::read(folder / "itti-koch/i210.jpg")) >= 0.99);
}

TEST_CASE("saliency finds one spot in 24 megapixels") {
  Image image(6000, 4000, true);
  for (int y = 900; y < 1100; ++y) std::memset(image.pixel(4400, y), 200, 200);
  Saliency saliency;
  saliency.analyse(image);
  const Fixation first = saliency.fixations(1).at(0);
  CHECK(std::hypot(first.x - 4500, first.y - 1000) < 30);
  const ImageView map = saliency.map();
  CHECK(map.pixels[1000 * map.stride + 4500] > 200);
  CHECK(map.pixels[3999 * map.stride] < 10);
}

}  // namespace
}  // namespace yolo::test
