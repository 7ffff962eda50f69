// Arguments that several commands take.
#include <cstdlib>
#include <sstream>

#include "base/system.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace yolo::cli {
namespace {

Size parse_size(const std::string& name, const std::string& value) {
  std::istringstream stream(lowercase(value));
  Size size;
  char times = 'x';
  stream >> size.width;
  size.height = size.width;
  if (!stream.eof()) stream >> times >> size.height;
  if (stream.fail() || !stream.eof() || times != 'x' || size.width < 1 || size.height < 1) {
    throw CLI::ValidationError(name, value + " is not a width and a height, such as 640x384");
  }
  return size;
}

}  // namespace

void ModelArguments::declare(CLI::App& command) {
  add_path(command, "-m,--model", path, "A Darknet .cfg, or a quantised .safetensors")->required();
  add_path(command, "--weights", options.weights, "Its weights (default: the .weights beside it)");
  add_path(command, "--names", options.names,
           "Its class names (default: the .names beside it, or numbers)");
  add_size(command, "--size", options.size, "The network's input size (default: the cfg's)");
  add_compute_options(command, options.threads, options.isa);
  command.add_flag("--low-memory", options.low_memory,
                   "Keep weights untransformed (default: only if memory is short)");
}

void ModelArguments::allow_random_weights(CLI::App& command) {
  command
      .add_flag("--random-weights", options.random_weights, "For timing a cfg that has no weights")
      ->excludes("--weights");
}

Model ModelArguments::load() const {
  Model model = Model::load(path, options);
  print_warnings(model.warnings());
  return model;
}

int ModelArguments::threads() const {
  return options.threads > 0 ? options.threads : available_cores();
}

void add_compute_options(CLI::App& command, int& threads, std::string& isa) {
  command.add_option("--threads", threads, "Threads (default: every core allowed)")
      ->type_name("N")
      ->check(CLI::Range(1, kMaxThreads).description(""));
  command.add_option("--isa", isa, "Instruction set (default: the last)")
      ->type_name("NAME")
      ->check(CLI::IsMember(instruction_sets(), CLI::ignore_case));
}

CLI::Option* add_path(CLI::App& command, const std::string& name, std::filesystem::path& path,
                      const std::string& purpose) {
  const auto store = [name, &path](const std::string& value) {
    if (value.empty()) throw CLI::ValidationError(name, "the path is empty");
    path = value;
  };
  return command.add_option_function<std::string>(name, store, purpose)->type_name("FILE");
}

CLI::Option* add_folder(CLI::App& command, const std::string& name, std::filesystem::path& folder,
                        const std::string& purpose) {
  const auto check = [](const std::string& value) {
    return value == "-" ? "needs a folder, and cannot write to standard output" : "";
  };
  return add_path(command, name, folder, purpose)
      ->type_name("DIR")
      ->check(CLI::Validator(check, ""));
}

void add_size(CLI::App& command, const std::string& name, std::optional<Size>& size,
              const std::string& purpose) {
  const auto store = [name, &size](const std::string& value) { size = parse_size(name, value); };
  command.add_option_function<std::string>(name, store, purpose)->type_name("WxH");
}

CLI::Option* add_inputs(CLI::App& command, std::vector<std::string>& inputs) {
  return command
      .add_option("INPUT", inputs, "Images, folders, .txt lists of images, or - for standard input")
      ->type_name("");
}

void add_resize(CLI::App& command, Resize& resize) {
  command
      .add_option_function<std::string>(
          "--resize",
          [&resize](const std::string& name) {
            resize = lowercase(name) == "area" ? Resize::kArea : Resize::kDarknet;
          },
          "Darknet's sampling (default), or an antialiased shrink")
      ->type_name("METHOD")
      ->check(CLI::IsMember({"darknet", "area"}, CLI::ignore_case));
}

void add_detect_options(CLI::App& command, DetectOptions& options) {
  command.add_option("--threshold", options.threshold, "Keep scores above this")
      ->capture_default_str()
      ->check(fraction());
  command
      .add_option("--nms", options.nms, "Drop a box that overlaps a better one by more than this")
      ->capture_default_str()
      ->check(fraction());
  command.add_flag_function(
      "--letterbox,!--no-letterbox",
      [&options](std::int64_t count) { options.letterbox = count > 0; },
      "Keep the picture's proportions (default: the cfg's letter_box)");
  add_resize(command, options.resize);
}

CLI::Validator fraction() {
  const auto check = [](const std::string& value) {
    char* end = nullptr;
    const double number = std::strtod(value.c_str(), &end);
    return end != value.c_str() && *end == '\0' && number >= 0 && number <= 1
               ? ""
               : value + " is not a number from 0 to 1";
  };
  return {check, ""};
}

}  // namespace yolo::cli
