// libFuzzer's way in to the parsers; YOLO_FUZZ names a group of them. Each may throw yolo::Error,
// and nothing else. The decoders of stb, libwebp and libtiff have fuzzers of their own.
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "api/model_files.hpp"
#include "base/text.hpp"
#include "cli/detection_formats.hpp"
#include "cli/resume.hpp"
#include "formats/coco.hpp"
#include "formats/labels.hpp"
#include "formats/memory_file.hpp"
#include "golden/dump_map.hpp"
#include "golden/manifest.hpp"
#include "image/container.hpp"
#include "image/pnm.hpp"
#include "measure/power_log.hpp"
#include "quantize/design.hpp"
#include "yolo/yolo.hpp"

namespace yolo {
namespace {

template <class... Actions>
void try_each(const Actions&... actions) {
  const auto attempt = [](const auto& action) {
    try {
      action();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
    }
  };
  (attempt(actions), ...);
}

// In the working folder, which tools/fuzz makes for the run.
std::filesystem::path saved(std::string_view bytes) {
  std::ofstream(kManifestName, std::ios::binary) << bytes;
  return kManifestName;
}

ModelOptions on_one_thread() {
  ModelOptions options;
  options.threads = 1;
  return options;
}

bool is_small(const Graph& graph) {
  double work = static_cast<double>(graph.input.count());
  for (int layer = 0; layer < graph.size(); ++layer)
    work += 1.0 * graph.multiply_adds(layer) + 30.0 * graph.layers[layer].shape.count();
  return work < 2e6;
}

// What loads must also run.
void run(const Model& model) {
  Session session(model, 1);
  const Image image(9, 7);
  try_each([&] { session.detect(image); }, [&] { session.classify(image); });
}

// A cfg, then a NUL and the weights.
void fuzz_darknet(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  const std::string_view cfg = bytes.substr(0, end);
  ModelOptions options = on_one_thread();
  if (!is_small(read_model(saved(cfg), options, Weights::kNotNeeded).network.graph)) return;
  options.random_weights = end == bytes.size();
  run(Model::from_darknet(cfg, bytes.substr(std::min(end + 1, bytes.size())), {}, options));
}

void fuzz_quantized(std::string_view bytes) {
  if (is_small(parse_quantized(bytes, "file").network.graph))
    run(Model::from_quantized(bytes, on_one_thread()));
}

// The length picks the type, so that a file is its own seed.
void fuzz_tensors(std::string_view bytes) {
  const int bits = std::array{8, 16, 2, 13, 33, 64, 0}[bytes.size() % 7];
  const NumberType type = bits == 0 ? NumberType::float32() : NumberType::integer(bits);
  const int per_word = std::array{1, 3, 8}[bytes.size() % 3];
  for (const std::string_view name : kFileFormatNames)
    try_each([&] {
      parse_memory(bytes, {*file_format_named(name), type, per_word}, "file", 4096);
    });
}

void fuzz_tables(std::string_view bytes) {
  static const InputList inputs({"a.jpg", "b,\"2\".jpg", "c3.jpg"});
  const std::filesystem::path file = saved(bytes);
  try_each([&] { read_label_file(file); }, [&] { read_data_file(file); },
           [&] { parse_power_log(bytes, "file", 1.8e9); });
  for (const char* name : {"jsonl", "csv", "darknet", "coco"})
    try_each([&] {
      cli::read_earlier_run(file, *cli::detection_format(name, inputs, {"a"}, 0), inputs, {});
    });
}

void fuzz_json(std::string_view bytes) {
  static const Graph graph =
      read_model(YOLO_SOURCE_DIR "/tests/data/every-kind.cfg", {}, Weights::kNotNeeded)
          .network.graph;
  QuantizeOptions options;
  options.scheme = "fixed";
  options.settings = saved(bytes);
  try_each([&] { read_coco(options.settings); }, [&] { read_manifest("."); },
           [&] { read_dump_map(options.settings); }, [&] { make_design(graph, options); });
}

void fuzz_images(std::string_view bytes) {
  if (container_of(bytes) == Container::kPnm) try_each([&] { decode_pnm(bytes, false); });
  refusal_of(bytes);
  inspect(bytes);
  webp_chunk(bytes, "ANMF");
  std::stringbuf stream{std::string(bytes)};
  for (std::string frame; read_frame(stream, frame), !frame.empty(); frame.clear())
    decode_pnm(frame, true);
}

}  // namespace
}  // namespace yolo

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto fuzz =
      std::map<std::string, void (*)(std::string_view)>{
          {"darknet", yolo::fuzz_darknet}, {"quantized", yolo::fuzz_quantized},
          {"tensors", yolo::fuzz_tensors}, {"tables", yolo::fuzz_tables},
          {"json", yolo::fuzz_json},       {"images", yolo::fuzz_images},
      }
          .at(yolo::text(std::getenv("YOLO_FUZZ")));
  yolo::try_each([&] { fuzz({data, size}); });
  return 0;
}
