#include "yolo/saliency.hpp"

#include <memory>
#include <optional>

#include "api/model_files.hpp"
#include "cli/batch.hpp"
#include "cli/commands.hpp"
#include "cli/memory_arguments.hpp"
#include "cli/output_names.hpp"
#include "cli/stamp.hpp"

namespace yolo::cli {
namespace {

struct SaliencyArguments {
  BatchArguments batch;
  SaliencyOptions options;
  int fixations = 5;
  std::filesystem::path maps;
  std::filesystem::path overlays;
  std::filesystem::path stages;
  MemoryOptions memory;
};

Json fixations_json(const std::vector<Fixation>& fixations) {
  Json list = Json::array();
  for (const auto [x, y, strength] : fixations)
    list.push_back({{"x", x}, {"y", y}, {"strength", rounded(strength, 4)}});
  return list;
}

Status find_saliency(const SaliencyArguments& arguments) {
  const Batch batch(arguments.batch, {arguments.maps, arguments.overlays});
  const auto names_in = [&](const std::filesystem::path& folder, const char* extension) {
    return folder.empty() ? std::nullopt
                          : std::make_optional<OutputNames>(batch.inputs(), folder, extension);
  };
  const std::optional<OutputNames> maps = names_in(arguments.maps, ".png");
  const std::optional<OutputNames> overlays = names_in(arguments.overlays, ".jpg");
  const std::optional<OutputNames> stages = names_in(arguments.stages, ".png");

  const auto start = [&](int threads) {
    return Saliency({arguments.options.levels, threads, arguments.options.isa});
  };
  const auto process = [&](Saliency& saliency, const Input& input) {
    const Image image = input.decode();
    saliency.analyse(image);
    const std::vector<Fixation>& fixations = saliency.fixations(arguments.fixations);
    Json line = {{"width", image.width()},
                 {"height", image.height()},
                 {"fixations", fixations_json(fixations)}};
    const auto save = [&](const char* key, const Image& picture, const OutputNames& names) {
      const std::filesystem::path path = names(input);
      Stamp(key, input).save(picture, path);
      line[key] = path.string();
    };
    if (maps) save("map", Image(saliency.map(), true), *maps);
    if (overlays) save("overlay", saliency.overlay(image, fixations), *overlays);
    if (stages) {
      const std::filesystem::path folder = arguments.stages / (stages->stem(input) + "-stages");
      saliency.write_stages(image, folder, arguments.memory, input.path);
      line["stages"] = folder.string();
    }
    return line;
  };
  return batch.run(thread_count(arguments.options.threads), start, process);
}

}  // namespace

Command add_saliency(CLI::App& command) {
  auto arguments = std::make_shared<SaliencyArguments>();
  arguments->batch.declare_inputs(command);
  add_folder(command, "-o,--output", arguments->maps, "Save each map as DIR/STEM.png");
  add_folder(command, "--overlay", arguments->overlays,
             "Save each picture under its map and fixations, as DIR/STEM.jpg");
  command.add_option("--fixations", arguments->fixations, "The most to list (default: 5)")
      ->type_name("N")
      ->check(CLI::Range(0, 1000).description(""));
  command
      .add_option("--levels", arguments->options.levels,
                  "Of the pyramid, from 5 for fine detail to 9 (default)")
      ->type_name("N")
      ->check(CLI::Range(5, 9).description(""));
  CLI::Option* stages = add_folder(command, "--stages", arguments->stages,
                                   "Save every stage as a golden set in DIR/STEM-stages");
  const auto [format, layout, word] = add_memory_options(command, "--", arguments->memory);
  format->needs(stages)->description("Of stages: npy (default), bin, txt, hex, coe, mif or h");
  layout->needs(stages)->description("Of stages: chw (default), hwc or blocked:N");
  word->needs(stages)->description("Values in a word, the first in the low bits (default: 1)");
  add_compute_options(command, arguments->options.threads, arguments->options.isa);
  command.footer(
      "Examples:\n"
      "  yolo-cli saliency photos -o maps\n"
      "  yolo-cli saliency dog.jpg -o maps --overlay maps --fixations 3\n"
      "  yolo-cli saliency frame.png --levels 5 --stages vectors --format hex");
  return [arguments] { return find_saliency(*arguments); };
}

}  // namespace yolo::cli
