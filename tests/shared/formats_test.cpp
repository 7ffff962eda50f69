// Darknet's layers, published cfgs and image files are read as their makers read them.
#include <map>
#include <regex>

#include "base/files.hpp"
#include "detect/decode.hpp"
#include "detect/suppress.hpp"
#include "formats/darknet.hpp"
#include "formats/npy.hpp"
#include "reference/reference.hpp"
#include "shared/expected.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

Tensor read_npy(const fs::path& path) {
  const Array array = parse_npy(contents(path), path);
  const std::vector<int> sides(array.shape.begin(), array.shape.end());
  REQUIRE(sides.size() == 3);
  return {{sides[0], sides[1], sides[2]}, array.as<float>()};
}

void check_close(const Tensor& actual, const Tensor& expected) {
  REQUIRE(actual.shape == expected.shape);
  int wrong = 0;
  for (std::size_t at = 0; at < expected.values.size(); ++at) {
    const float wanted = expected.values[at];
    if (!(std::abs(actual.values[at] - wanted) <= 1e-4F * (1 + std::abs(wanted)))) ++wrong;
  }
  CHECK(wrong == 0);
}

Graph read_graph(const fs::path& cfg, const fs::path& weights = {}) {
  DarknetNetwork network = build_network(parse_cfg(read_lines(cfg), cfg));
  if (!weights.empty()) {
    std::ifstream file = open_file(weights);
    read_weights(network, file, weights);
  }
  return network.graph;
}

std::vector<Candidate> decode_heads(const Graph& graph, const std::vector<Tensor>& raw) {
  std::vector<Candidate> candidates;
  const Size size{graph.input.width, graph.input.height};
  for (std::size_t index = 0; index < raw.size(); ++index) {
    const auto& [shape, planes] = raw[index];
    std::vector<float> pixels(planes.size());
    for (std::size_t at = 0; at < planes.size(); ++at) {
      pixels[at % shape.pixels() * shape.channels + at / shape.pixels()] = planes[at];
    }
    const View view{reinterpret_cast<std::byte*>(pixels.data()), shape.channels, shape.height,
                    shape.width, shape.channels * std::ptrdiff_t{sizeof(float)}};
    const Head& head = *graph.layers[graph.heads()[index]].as<Head>();
    HeadDecoder().decode(head, view, size, size, 0.25F, candidates);
  }
  return candidates;
}

void check_candidates(const std::vector<Candidate>& candidates, const Shape& input,
                      const Json& expected) {
  std::vector<Detection> found;
  found.reserve(candidates.size());
  for (const auto& [box, class_id, score, order] : candidates) {
    const auto x = [&](float at) { return at * static_cast<float>(input.width); };
    const auto y = [&](float at) { return at * static_cast<float>(input.height); };
    found.push_back({class_id,
                     {},
                     score,
                     {x(box.x - box.width / 2), y(box.y - box.height / 2), x(box.x + box.width / 2),
                      y(box.y + box.height / 2)}});
  }
  check_same_detections(found, to_detections(expected), 1e-4F, 0.02F);
}

void check_network(const fs::path& cfg) {
  const auto file = [&](const char* suffix) { return fs::path(cfg).replace_extension(suffix); };
  const Graph graph = read_graph(cfg, file(".weights"));
  const Tensor input = read_npy(file(".input.npy"));
  const Tensor expected = read_npy(file(".output.npy"));
  check_close(reference::run(graph, input).back(), expected);

  for (const std::string& isa : instruction_sets()) {
    INFO(isa);
    ModelOptions options;
    options.isa = isa;
    Session session(Model::load(cfg, options));
    session.set_input(input);
    session.forward();
    if (graph.heads().empty()) {
      check_close(session.outputs().at(0), expected);
      continue;
    }
    const Json boxes = read_json(file(".boxes.json"));
    std::vector<Candidate> candidates = decode_heads(graph, session.outputs());
    check_candidates(candidates, input.shape, boxes["candidates"]);
    suppress(candidates, {0.45F, graph.layers[graph.heads().back()].as<Head>()->distance_power});
    check_candidates(candidates, input.shape, boxes["detections"]);
  }
}

TEST_CASE("each small network gives Darknet's output") {
  int computed = 0;
  for (const fs::path& cfg : fs::directory_iterator(shared_path("data/expected/layers"))) {
    if (cfg.extension() != ".cfg") continue;
    INFO(cfg.stem());
    check_network(cfg);
    ++computed;
  }
  CHECK(computed == 32);
}

void check_shapes(const ModelInfo& info, const Json& expected) {
  const auto to_shape = [](const Json& sides) { return Shape{sides[0], sides[1], sides[2]}; };
  CHECK(info.input == to_shape(expected["input"]));
  REQUIRE(info.layers.size() == expected["outputs"].size());
  for (std::size_t index = 0; index < info.layers.size(); ++index) {
    INFO("layer ", index);
    const LayerInfo& layer = info.layers[index];
    const Shape shape = to_shape(expected["outputs"][index]);
    CHECK(layer.type == expected["types"][index].get<std::string>());
    CHECK(layer.shape == shape);
  }
}

TEST_CASE("published cfgs have Darknet's shapes, unless they are recurrent") {
  const Json shapes = read_json(shared_path("data/cfg/shapes.json"));
  CHECK(shapes.size() == 146);
  for (const auto& entry : shapes.items()) {
    INFO(entry.key());
    const fs::path cfg = shared_path("data/cfg") / entry.key();
    if (contains(entry.key(), "lstm")) {
      CHECK_CONTAINS(error_of([&] { describe(cfg); }), "[conv_lstm] is a recurrent layer");
    } else {
      check_shapes(describe(cfg), entry.value());
    }
  }
}

// With the same seeded weights, any difference in a layer, an anchor or the NMS shows in the boxes.
void check_same_network(const fs::path& ours, const fs::path& theirs) {
  INFO(ours);
  ModelOptions options;
  options.random_weights = true;
  options.size = {96, 64};
  const Image image = Image::read(shared_path("data/images/classic/dog.jpg"));
  Session our_session(Model::load(ours, options));
  Session their_session(Model::load(theirs, options));
  const std::vector<Detection>& expected = their_session.detect(image);
  CHECK(expected.size() > 100);
  check_same_detections(our_session.detect(image), expected, 0, 0);

  const ModelInfo our_info = describe(ours);
  const ModelInfo their_info = describe(theirs);
  CHECK(our_info.input == their_info.input);
  REQUIRE(our_info.layers.size() == their_info.layers.size());
  for (std::size_t index = 0; index < our_info.layers.size(); ++index) {
    CHECK(our_info.layers[index].parameters == their_info.layers[index].parameters);
  }
}

TEST_CASE("the cfgs in cfg/ are the published networks") {
  check_same_network(project_path("cfg/yolov3-tiny.cfg"), shared_model("yolov3-tiny"));
  check_same_network(project_path("cfg/yolov4-tiny.cfg"),
                     shared_path("data/cfg/alexeyab/yolov4-tiny.cfg"));

  // The Brackish network is YOLOv3-tiny with six classes.
  std::string cfg = contents(shared_path("data/cfg/alexeyab/yolov3-tiny.cfg"));
  cfg = std::regex_replace(cfg, std::regex("classes=80"), "classes=6");
  cfg = std::regex_replace(cfg, std::regex("filters=255"), "filters=33");
  const TemporaryFolder folder;
  check_same_network(project_path("cfg/yolov3-tiny-brackish.cfg"), folder.write("six.cfg", cfg));
  CHECK(read_lines(project_path("cfg/yolov3-tiny-brackish.names")) ==
        read_lines(shared_path("data/images/underwater/brackish/classes.names")));
}

double mean_difference(const fs::path& first, const fs::path& second) {
  const fs::path folder = shared_path("data/images/formats");
  Image a = Image::read(folder / first);
  Image b = Image::read(folder / second);
  REQUIRE(a.width() == b.width());
  REQUIRE(a.height() == b.height());
  double sum = 0;
  for (int y = 0; y < a.height(); ++y) {
    for (int x = 0; x < a.width(); ++x) {
      for (int c = 0; c < 3; ++c) sum += std::abs(a.pixel(x, y)[c] - b.pixel(x, y)[c]);
    }
  }
  return sum / (3.0 * a.width() * a.height());
}

TEST_CASE("image files match their reference pictures") {
  CHECK(mean_difference("other/bmp_8bpp.bmp", "other/bmp_8bpp.png") == 0);
  CHECK(mean_difference("other/video-001.bmp", "jpeg/video-001.png") == 0);
  CHECK(mean_difference("other/video-005.gray.pgm", "jpeg/video-005.gray.png") == 0);
  CHECK(mean_difference("other/testorig.ppm", "other/testorig.jpg") < 4);
#ifdef YOLO_HAS_TIFF
  CHECK(mean_difference("other/video-001.tiff", "jpeg/video-001.png") == 0);
#endif
#ifdef YOLO_HAS_WEBP
  CHECK(mean_difference("other/video-001.lossy.webp", "jpeg/video-001.png") < 4.2);
#endif
  // These are lossy: the figures are how far libjpeg-turbo's pixels lie from the same references.
  const std::map<std::string, double> losses = {{"video-001", 0.42},
                                                {"video-001.cmyk", 0.24},
                                                {"video-001.rgb", 4.19},
                                                {"video-005.gray", 0.80}};
  for (const auto& loss : losses) {
    const std::string stem = "jpeg/" + loss.first;
    INFO(stem);
    CHECK(mean_difference(stem + ".jpeg", stem + ".png") < loss.second + 0.1);
  }
  for (char digit = '2'; digit <= '8'; ++digit) {  // They differ in the digit that they show.
    INFO(digit);
    CHECK(mean_difference(std::string("exif/Landscape_") + digit + ".jpg", "exif/Landscape_1.jpg") <
          4);
  }
}

TEST_CASE("every valid file of a supported format decodes") {
  int decoded = 0;
  for (const fs::path& file :
       fs::recursive_directory_iterator(shared_path("data/images/formats"))) {
    if (fs::is_directory(file)) continue;
    INFO(file);
    std::string expected = "no error";
#ifndef YOLO_HAS_WEBP
    if (file.extension() == ".webp") expected = "libwebp";
#endif
#ifndef YOLO_HAS_TIFF
    if (file.extension() == ".tiff") expected = "libtiff";
#endif
    CHECK_CONTAINS(error_of([&] { Image::read(file); }), expected);
    ++decoded;
  }
  CHECK(decoded > 100);
}

}  // namespace
}  // namespace yolo::test
