// The face cascade's machinery, with random weights.

#include <iterator>

#include "detect/suppress.hpp"
#include "image/octaves.hpp"
#include "support/checks.hpp"
#include "support/graphs.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

// Random weights, of which those that correct boxes are small, so that no box turns inside out.
const fs::path& random_cascade() {
  static const TemporaryFolder folder;
  Random random(1);
  for (const std::string name : kFaceStageNames) {
    if (fs::exists(folder / (name + ".cfg"))) break;
    const fs::path cfg =
        folder.write(name + ".cfg", contents(project_path("cfg") / (name + ".cfg")));
    std::vector<float> values(4);  // The header.
    for (const LayerInfo& layer : describe(cfg).layers) {
      const std::uint64_t taps =
          std::max<std::uint64_t>(layer.multiply_adds / layer.shape.count(), 1);
      const float limit =
          (layer.shape.channels == 4 ? 0.05F : 2) / std::sqrt(static_cast<float>(taps));
      std::generate_n(std::back_inserter(values), layer.parameters,
                      [&] { return limit * static_cast<float>(random.between(-999, 999)) / 999; });
    }
    folder.write(name + ".weights",
                 {reinterpret_cast<const char*>(values.data()), 4 * values.size()});
  }
  return folder.path();
}

Image noise_picture(int width, int height) {
  Random random(width);
  Image image(width, height);
  std::generate_n(image.pixel(0, 0), 4 * width * height, [&] { return random.between(0, 255); });
  return image;
}

// Every candidate passes, and only the first two suppressions drop any.
FaceOptions keeping_all(int min_size) { return {min_size, 0.5F, {0, 0, 0}, 1, false}; }

std::vector<float> numbers_of(const std::vector<Face>& faces) {
  std::vector<float> numbers;
  for (const auto& [score, box, points] : faces) {
    numbers.insert(numbers.end(), {score, box.x_min, box.y_min, box.x_max, box.y_max});
    for (const Landmark& point : points) numbers.insert(numbers.end(), {point.x, point.y});
  }
  return numbers;
}

// Each face's score must be what the last stage says of one of its crops, taken alone.
void check_scores_alone(const fs::path& folder) {
  const Image image = noise_picture(45, 38);
  FaceSession cascade(FaceModel::load(folder), 1);
  const std::vector<Tensor> crops = cascade.stage_inputs(image, 1000, keeping_all(24))[2];
  Session stage(Model::load(FaceModel::stage_file(folder, 2)), 1);
  std::vector<float> alone;
  for (const Tensor& crop : crops) {
    stage.set_input(crop);
    stage.forward();
    alone.push_back(stage.outputs().front().values[1]);
  }
  const std::vector<Face> faces = cascade.detect(image, keeping_all(24));
  REQUIRE(faces.size() > 2);
  for (const Face& face : faces)
    CHECK(std::any_of(alone.begin(), alone.end(),
                      [&](float score) { return std::abs(score - face.score) < 1e-5F; }));
  const bool same =
      numbers_of(FaceSession(FaceModel::load(folder), 3).detect(image, keeping_all(24))) ==
      numbers_of(faces);
  CHECK_MESSAGE(same, "on three threads");
}

TEST_CASE("a batch of crops scores as each does alone, on any threads, in float and in integers") {
  check_scores_alone(random_cascade());

  const TemporaryFolder folder;
  QuantizeOptions options;
  options.fast = true;
  FaceQuantizer quantizer(random_cascade(), options);
  CHECK_CONTAINS(error_of([&] { quantizer.save(folder / "int8"); }), "no candidate reached pnet");
  quantizer.add(noise_picture(40, 40), keeping_all(24));
  folder.write("float/rnet.cfg", "");
  CHECK_CONTAINS(error_of([&] { quantizer.save(folder / "float"); }), "holds a float cascade");
  const StageQuality first = quantizer.save(folder / "int8").front();
  CHECK(first.parameter_bytes == 6510 + 4 * 64);
  CHECK(FaceModel::load(folder / "int8").scheme() == "int8");
  check_scores_alone(folder / "int8");

  const Outcome golden = run_cli({"golden", "-m", folder / "int8", "--stimulus", "noise",
                                  "--format", "h", "-o", folder / "set"});
  REQUIRE_MESSAGE(golden.status == 0, golden.err);
  CHECK_CONTAINS(contents(folder / "set/rnet/layer_000_weights.h"),
                 "int8_t rnet_layer_000_weights[756]");
  CHECK_CONTAINS(contents(folder / "set/onet/constants.h"),
                 "int32_t onet_layer_007_negative_multiplier[256]");
}

TEST_CASE("the tiles of a level score the windows that the whole level does") {
  constexpr int kWidth = 301;  // Odd, so that the last pool overhangs.
  const Image image = noise_picture(kWidth, 13);
  std::vector<float> pixels(Shape{3, 13, kWidth}.count());
  Resizer().sample(image, {0, 0, 1, 1}, {kWidth, 13}, pixels.data());
  Tensor level{{3, 13, kWidth}, pixels};
  for (std::size_t at = 0; at < pixels.size(); ++at)
    level.values[at % 3 * level.shape.pixels() + at / 3] = pixels[at];
  ModelOptions options;
  options.size = {kWidth, 13};
  Session whole(Model::load(random_cascade() / "pnet.cfg", options), 1);
  whole.set_input(level);
  whole.forward();
  const Tensor scores = whole.outputs().front();
  const auto faces = scores.values.begin() + static_cast<std::ptrdiff_t>(scores.shape.pixels());
  const float best = *std::max_element(faces, scores.values.end());

  FaceSession cascade(FaceModel::load(random_cascade()), 1);
  const auto proposals = [&](float threshold) {
    cascade.detect(image, {12, 0.5F, {threshold, 1, 1}});
    return cascade.work().inputs[1];
  };
  CHECK(proposals(best - 1e-5F) == 1);
  CHECK(proposals(best + 1e-5F) == 0);
  CHECK(cascade.work().inputs[0] == scores.shape.pixels());
}

TEST_CASE("a picture smaller than a face has no pyramid, and bad settings are named") {
  FaceSession cascade(FaceModel::load(random_cascade()), 1);
  for (const Size size : {Size{1, 1}, Size{500, 19}}) {
    CHECK(cascade.detect(Image(size.width, size.height), keeping_all(20)).empty());
    CHECK(cascade.work().levels.empty());
  }
  const auto fault = [&](const FaceOptions& options) {
    return error_of([&] { cascade.detect(Image(9, 9), options); });
  };
  CHECK_CONTAINS(fault({5}), "the smallest face must be at least 6");
  CHECK_CONTAINS(fault({20, 1}), "the factor must be above 0");
  CHECK_CONTAINS(fault({20, 0.5F, {0, NAN, 0}}), "must be from 0 to 1");

  const TemporaryFolder folder;
  const auto load = [&] { return error_of([&] { FaceModel::load(folder.path()); }); };
  CHECK_CONTAINS(load(), "has no pnet.cfg or pnet.safetensors");
  folder.write("pnet.cfg", contents(random_cascade() / "onet.cfg"));
  folder.write("pnet.weights", contents(random_cascade() / "onet.weights"));
  CHECK_CONTAINS(load(), "pnet.cfg: is no stage of a face cascade");
}

TEST_CASE(
    "a sample is bilinear between pixel centres, black outside, and the same from any format") {
  const std::vector<std::uint8_t> rgb = {0, 10, 20, 100, 110, 120, 200, 210, 220, 40, 50, 60};
  const std::vector<std::uint8_t> bgra = {20,  10,  0,   9, 120, 110, 100, 9,
                                          220, 210, 200, 9, 60,  50,  40,  9};
  for (const ImageView view :
       {ImageView{rgb.data(), 2, 2}, ImageView{bgra.data(), 2, 2, PixelFormat::kBgra}}) {
    std::array<float, 3 * 4> row{};
    Resizer().sample(view, {-0.5, 0.25, 0.75, 1}, {4, 1}, row.data());
    const std::array<float, 4> reds = {0, 54, 81, 0};
    for (int at = 0; at < 12; ++at)
      CHECK(255 * row[at] == doctest::Approx(reds[at / 3] == 0 ? 0 : reds[at / 3] + 10 * (at % 3)));
  }
}

TEST_CASE("octaves keep fine stripes from aliasing") {
  Image stripes(65, 33, true);
  for (int at = 0; at < 65 * 33; ++at) stripes.pixel(0, 0)[at] = at % 65 % 2 * 200;
  Octaves octaves;
  octaves.build(stripes);
  Resizer resizer;
  std::array<float, 3 * 8 * 4> pixels{};
  octaves.sample(resizer, {0, 0, 7, 7}, {8, 4}, pixels.data());
  for (const float value : pixels) CHECK(255 * value == doctest::Approx(100));
}

TEST_CASE("suppression keeps the same boxes with a grid as without") {
  SurvivorGrid grid;
  for (unsigned seed = 0; seed < trials(20); ++seed) {
    Random random(seed);
    const auto share = [&](int low, int high) {
      return static_cast<float>(random.between(low, high)) / 100;
    };
    std::vector<Candidate> plain;
    for (int order = 0, count = random.between(0, 300); order < count; ++order) {
      plain.push_back({{share(-10, 110), share(-10, 110), share(1, 30), share(1, 30)},
                       random.between(0, 1),
                       share(1, 99),
                       order});
    }
    std::vector<Candidate> filed = plain;
    const Suppression rule{share(0, 80), std::nullopt, random.one_in(2)};
    suppress(plain, rule);
    suppress(filed, rule, &grid);
    CHECK(std::equal(plain.begin(), plain.end(), filed.begin(), filed.end(),
                     [](const Candidate& a, const Candidate& b) { return a.order == b.order; }));
  }
  std::vector<Candidate> nested = {{{0.5F, 0.5F, 0.8F, 0.8F}, 0, 0.9F, 0},
                                   {{0.5F, 0.5F, 0.1F, 0.1F}, 0, 0.8F, 1}};
  suppress(nested, {0.7F});
  CHECK(nested.size() == 2);
  suppress(nested, {0.7F, std::nullopt, true});
  CHECK(nested.size() == 1);
}

}  // namespace
}  // namespace yolo::test
