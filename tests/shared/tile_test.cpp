// Tiles, on a mosaic of real photographs.
#include <cstring>

#include "support/checks.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

// At half size, or at double size.
void paste(const char* name, bool enlarge, int left, int top, Image& mosaic) {
  Image photo = Image::read(shared_path("data/images/classic") / name);
  const auto scaled = [&](int length, bool up) { return up ? length * 2 : length / 2; };
  for (int y = 0; y < scaled(photo.height(), enlarge); ++y) {
    for (int x = 0; x < scaled(photo.width(), enlarge); ++x) {
      std::memcpy(mosaic.pixel(left + x, top + y),
                  photo.pixel(scaled(x, !enlarge), scaled(y, !enlarge)), 4);
    }
  }
}

int count_within(const std::vector<Detection>& found, std::string_view label, const Box& area) {
  return static_cast<int>(std::count_if(found.begin(), found.end(), [&](const Detection& one) {
    return one.label == label && one.box.x_min >= area.x_min && one.box.y_min >= area.y_min &&
           one.box.x_max <= area.x_max && one.box.y_max <= area.y_max;
  }));
}

TEST_CASE("tiles find each small object of a mosaic once, and its large one too") {
  Image mosaic(2400, 1024);
  paste("eagle.jpg", true, 0, 0, mosaic);
  const std::vector<Size> corners = {{1560, 20}, {1990, 130}, {1620, 420}, {2030, 690}};
  for (const auto [left, top] : corners) paste("person.jpg", false, left, top, mosaic);

  Session session(Model::load(shared_model("yolo-fastest-1.1")), 1);
  DetectOptions options;
  options.threshold = 0.5F;
  CHECK(count_within(session.detect(mosaic, options), "dog", {0, 0, 2400, 1024}) == 0);
  options.tile = true;
  const std::vector<Detection>& found = session.detect(mosaic, options);
  for (const Size corner : corners) {
    INFO(corner.width, ", ", corner.height);
    const float x = corner.width;
    const float y = corner.height;
    for (const char* label : {"person", "dog"})
      CHECK(count_within(found, label, {x - 20, y - 20, x + 340, y + 232}) == 1);
  }
  CHECK(count_within(found, "bird", {0, 0, 1546, 1024}) == 1);
  CHECK(count_within(found, "bird", {0, 0, 1000, 1024}) == 0);  // No mere piece of it.
}

}  // namespace
}  // namespace yolo::test
