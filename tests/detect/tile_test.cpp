// Tiles: their plan, the joining of what a perfect detector would see, and the demo model.
#include "detect/tile.hpp"

#include <random>

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/graphs.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

TEST_CASE("tiles cover the picture with the overlap asked for, and end with the whole of it") {
  Tiler tiler;
  const std::vector<Tile>& tiles = tiler.plan({1000, 300}, {400, 400}, {});
  std::string plan;
  for (const Tile& tile : tiles) plan += text(tile.x, '+', tile.width, 'x', tile.height, ' ');
  CHECK(plan == "0+400x300 300+400x300 600+400x300 0+800x300 200+800x300 0+1000x300 ");
  CHECK(tiler.plan({400, 1}, {400, 400}, {}).size() == 1);

  DetectOptions options;
  options.tile_size = Size{2, 2};
  CHECK_CONTAINS(error_of([&] { tiler.plan({9000, 9000}, {}, options); }), "more than 65536 tiles");
  options.tile_overlap = 1;
  CHECK_CONTAINS(error_of([&] { tiler.plan({9, 9}, {}, options); }), "overlap by 0.1 to 0.9");
}

TEST_CASE("an object of any size, wherever it lies, gets one whole box") {
  std::mt19937 random(5);
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  for (unsigned trial = 0; trial < trials(100); ++trial) {
    const Size image{between(100, 900), between(100, 700)};
    std::vector<Box> objects;
    for (int attempt = 0; attempt < 20; ++attempt) {
      const int longest = attempt == 0 ? 900 : 90;
      const int width = between(8, std::min(longest, image.width));
      const int height = between(8, std::min(longest, image.height));
      const float x = between(0, image.width - width);
      const float y = between(0, image.height - height);
      const Box box{x, y, x + width, y + height};
      const auto touches = [&](const Box& other) {
        return box.x_min < other.x_max && other.x_min < box.x_max && box.y_min < other.y_max &&
               other.y_min < box.y_max;
      };
      if (std::none_of(objects.begin(), objects.end(), touches)) objects.push_back(box);
    }

    Tiler tiler;
    for (const Tile& tile : tiler.plan(image, {128, 96}, {})) {
      std::vector<Detection> seen;
      for (const Box& box : objects) {
        const Box part{std::max(box.x_min - tile.x, 0.F), std::max(box.y_min - tile.y, 0.F),
                       std::min<float>(box.x_max - tile.x, tile.width),
                       std::min<float>(box.y_max - tile.y, tile.height)};
        // A piece may score higher than the whole.
        if (part.x_max - part.x_min >= 2 && part.y_max - part.y_min >= 2)
          seen.push_back({0, "", between(30, 99) / 100.F, part});
      }
      tiler.add(tile, seen);
    }
    const std::vector<Detection>& found = tiler.join({});
    INFO("trial ", trial);
    CHECK(found.size() == objects.size());
    for (const Box& box : objects) {
      CHECK(std::count_if(found.begin(), found.end(), [&](const Detection& detection) {
              return edge_distance(detection.box, box) == 0;
            }) == 1);
    }
  }
}

TEST_CASE("a detail of a large object is dropped, but not an object in front of it") {
  const Detection large{0, "", 0.9F, {10, 10, 190, 190}};
  const Detection part{0, "", 0.8F, {30, 30, 90, 90}};
  const auto count = [](const Detection& close_up, const std::vector<Detection>& from_afar) {
    Tiler tiler;
    const std::vector<Tile>& tiles = tiler.plan({200, 200}, {128, 128}, {});
    tiler.add(tiles.front(), {close_up});
    tiler.add(tiles.back(), from_afar);
    return tiler.join({}).size();
  };
  CHECK(count(part, {large}) == 1);
  CHECK(count(part, {large, part}) == 2);
  CHECK(count({1, "", 0.8F, part.box}, {large}) == 2);
  CHECK(count({0, "", 0.95F, part.box}, {large}) == 2);
  CHECK(count({0, "", 0.8F, {30, 30, 45, 45}}, {large}) == 2);
}

TEST_CASE("a picture no larger than a tile gives what it gives without tiles") {
  Session session(Model::load(kDemo), 1);
  const Image image = Image::read(kScene);
  DetectOptions options;
  options.threshold = 0.01F;
  const std::vector<Detection> plain = session.detect(image, options);
  options.tile = true;
  options.tile_size = Size{640, 480};
  const std::vector<Detection>& tiled = session.detect(image, options);
  REQUIRE(tiled.size() == plain.size());
  for (std::size_t at = 0; at < plain.size(); ++at) {
    CHECK(tiled[at].score == plain[at].score);
    CHECK(edge_distance(tiled[at].box, plain[at].box) == 0);
  }
}

}  // namespace
}  // namespace yolo::test
