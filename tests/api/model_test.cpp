// The C++ interface, as an application uses it.
#include <future>

#include "support/checks.hpp"
#include "support/graphs.hpp"
#include "support/support.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

std::string demo_file(const char* extension) {
  return contents(fs::path(kDemo).replace_extension(extension));
}

ModelOptions small_input() {
  ModelOptions options;
  options.size = Size{128, 128};
  return options;
}

std::string printed(const std::vector<Detection>& detections) {
  std::ostringstream stream;
  stream << std::hexfloat;
  for (const auto& [id, label, score, box] : detections) {
    stream << id << label << score << box.x_min << box.y_min << box.x_max << box.y_max << '\n';
  }
  return stream.str();
}

std::string found_by(const Model& model, int threads = 1) {
  return printed(Session(model, threads).detect(Image::read(kScene), {0.05F, 0.45F, false}));
}

fs::path quantized_demo(const TemporaryFolder& folder) {
  QuantizeOptions options;
  options.fast = true;
  Quantizer quantizer(kDemo, options, small_input());
  quantizer.add(Image::read(kScene));
  quantizer.save(folder / "demo.safetensors");
  return folder / "demo.safetensors";
}

TEST_CASE("a model from memory is the model from its files") {
  const std::string expected = found_by(Model::load(kDemo, small_input()));
  REQUIRE(!expected.empty());
  CHECK(found_by(Model::from_darknet(demo_file("cfg"), demo_file("weights"), demo_file("names"),
                                     small_input())) == expected);
  CHECK(Model::from_darknet(demo_file("cfg"), demo_file("weights")).labels().back() == "3");

  const TemporaryFolder folder;
  const fs::path file = quantized_demo(folder);
  CHECK(found_by(Model::from_quantized(contents(file))) == found_by(Model::load(file)));
}

TEST_CASE("a fault in memory names the part that has it") {
  const std::string cfg = demo_file("cfg");
  const std::string weights = demo_file("weights");
  CHECK_CONTAINS(error_of([&] { Model::from_darknet(cfg, weights.substr(0, 999)); }),
                 "the weights");
  CHECK_CONTAINS(error_of([&] { Model::from_darknet(cfg, {}); }), "the weights");
  CHECK_CONTAINS(error_of([&] { Model::from_darknet(weights, cfg); }), "the cfg");
  CHECK_CONTAINS(error_of([&] { Model::from_darknet(cfg, weights, "a\nb"); }), "the names");
  CHECK_CONTAINS(error_of([&] { Model::from_quantized(weights); }), "the model");
}

TEST_CASE("any layer that is kept holds what a run layer by layer gives") {
  const TemporaryFolder folder;
  for (const fs::path& file : {fs::path(kDemo), quantized_demo(folder)}) {
    ModelOptions options = small_input();
    options.isa = "reference";
    GoldenModel golden(file, options);
    const Image image = Image::read(kScene);
    const LayerTensors expected = golden.run({{GoldenModel::kInput, golden.input(image)}});

    for (int layer = 0; layer < golden.layer_count(); ++layer) {
      INFO(file, ", layer ", layer);
      options.isa.clear();
      options.keep = {layer, layer};
      Session session(Model::load(file, options), 1);
      session.detect(image);
      const LayerValues& values = expected.at(layer);
      if (values.integers.empty()) {
        CHECK(relative_error(session.tensor(layer), {values.shape, values.floats}) < 1e-4F);
        CHECK_CONTAINS(error_of([&] { session.integers(layer); }), "holds floats");
      } else {
        CHECK((session.integers(layer).values == values.integers));
      }
    }
  }
}

TEST_CASE("a layer that is not kept, or not there, is refused") {
  ModelOptions options = small_input();
  CHECK_CONTAINS(error_of([&] { Session(Model::load(kDemo, options), 1).tensor(0); }), "keep");
  options.keep = {999};
  CHECK_CONTAINS(error_of([&] { Model::load(kDemo, options); }), "cannot keep layer 999");
}

TEST_CASE("threads share a model, and each gets what it would get alone") {
  const TemporaryFolder folder;
  for (const fs::path& file : {fs::path(kDemo), quantized_demo(folder)}) {
    const Model model = Model::load(file, small_input());
    std::vector<std::future<std::string>> results(8);
    for (int caller = 0; caller < 8; ++caller)
      results[caller] = std::async(std::launch::async, found_by, model, 1 + caller % 3);
    const std::string expected = found_by(model);
    for (auto& result : results) CHECK(result.get() == expected);
  }
}

}  // namespace
}  // namespace yolo::test
