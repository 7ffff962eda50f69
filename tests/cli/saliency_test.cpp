#include "yolo/saliency.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

#include "formats/npy.hpp"
#include "support/checks.hpp"

namespace yolo::test {
namespace {

// Grey, with a bright square around (85, 25).
std::string picture_with_a_square() {
  std::string pixels(std::size_t{120} * 64, '\x40');
  for (int y = 22; y <= 28; ++y) pixels.replace(y * 120 + 82, 7, 7, '\xF0');
  return "P5 120 64 255\n" + pixels;
}

TEST_CASE("saliency saves a map and an overlay, lists fixations, and spares its inputs") {
  const TemporaryFolder folder;
  const fs::path input = folder / "spot.png";
  Image::decode(picture_with_a_square()).write(input);
  const std::string before = contents(input);
  const Outcome outcome = run_cli({"saliency", input, folder.write("bad.jpg", "no"), "-o",
                                   folder.path(), "--overlay", folder.path(), "--fixations", "1"});
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.out, "\"error\"");
  CHECK(contents(input) == before);

  const auto line = nlohmann::json::parse(outcome.out.substr(0, outcome.out.find('\n')));
  REQUIRE(line.at("fixations").size() == 1);
  CHECK(std::abs(line["fixations"][0].at("x").get<int>() - 85) <= 1);
  CHECK(std::abs(line["fixations"][0].at("y").get<int>() - 25) <= 1);
  CHECK(line.at("map") == (folder / "spot-2.png").string());

  Saliency saliency;
  saliency.analyse(Image::read(input));
  Image map = Image::read(folder / "spot-2.png", true);
  REQUIRE((map.width() == 120 && map.height() == 64));
  CHECK(std::memcmp(map.pixel(0, 0), saliency.map().pixels, std::size_t{120} * 64) == 0);
  Image overlay = Image::read(folder / "spot.jpg");
  CHECK(overlay.pixel(85, 25)[0] > overlay.pixel(85, 25)[2] + 50);
  CHECK(overlay.pixel(5, 60)[0] < 0x30);

  CHECK(run_cli({"saliency", input, "--levels", "4"}).status == 2);
  CHECK(run_cli({"saliency", input, "--format", "hex"}).status == 2);
}

TEST_CASE("saliency's stages end in its map, and compare checks a dump of them") {
  const TemporaryFolder folder;
  const fs::path input = folder.write("spot.pgm", picture_with_a_square());
  REQUIRE(run_cli({"saliency", input, "--stages", folder / "npy"}).status == 0);
  const fs::path expected = folder / "npy/spot-stages";
  const auto last = nlohmann::json::parse(contents(expected / "manifest.json")).at("layers").back();
  const std::string file = last.at("file");
  const std::vector<int> values = parse_npy(contents(expected / file), file).as<int>();
  const double top = *std::max_element(values.begin(), values.end());
  Saliency saliency;
  saliency.analyse(Image::read(input));
  const ImageView coarse = saliency.coarse_map();
  REQUIRE(last.at("shape") == nlohmann::json{1, coarse.height, coarse.width});
  std::vector<int> levels(values.size());
  std::transform(values.begin(), values.end(), levels.begin(),
                 [&](int value) { return static_cast<int>(std::lround(value * 255 / top)); });
  CHECK(std::equal(levels.begin(), levels.end(), coarse.pixels));

  REQUIRE(run_cli({"saliency", input, "--stages", folder / "hex", "--format", "hex", "--layout",
                   "hwc", "--word", "2"})
              .status == 0);
  CHECK(run_cli({"compare", expected, folder / "hex/spot-stages"}).status == 0);

  std::string damaged = contents(expected / "layer_002.npy");
  damaged[damaged.size() - 2] ^= 4;
  folder.write("dump/layer_001.npy", contents(expected / "layer_001.npy"));
  folder.write("dump/layer_002.npy", damaged);
  const Outcome outcome = run_cli({"compare", expected, folder / "dump"});
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.out, "layer 2");
}

}  // namespace
}  // namespace yolo::test
