#include <algorithm>
#include <iomanip>
#include <memory>

#include "base/text.hpp"
#include "cli/memory_arguments.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "golden/layout.hpp"
#include "image/inputs.hpp"

namespace yolo::cli {
namespace {

namespace fs = std::filesystem;

// In the order of the enumeration.
const std::vector<std::string> kStimulusNames = {"random", "noise", "ties", "extremes"};
constexpr int kMaxCount = 100'000;

struct GoldenArguments {
  ModelArguments model;
  std::vector<std::string> inputs;
  DetectOptions picture;
  fs::path output;
  GoldenOptions options;
  std::optional<LayerRange> layers;
  std::vector<std::string> from;
  MemoryOptions from_memory;
  std::vector<std::string> stimuli;
  std::uint32_t seed = 1;
  int count = 1;
  int crops = 1;
};

struct Case {
  std::string shown;  // In the line that is printed.
  std::string name;   // In the set, which has no absolute paths.
  std::function<LayerTensors()> make;
};

LayerRange parse_range(const std::string& value) {
  const std::vector<std::string_view> ends = split(value, ':');
  const bool open_start = ends.size() == 2 && trim(ends.front()).empty();
  const bool open_end = ends.size() == 2 && trim(ends.back()).empty();
  const std::optional<int> first = open_start ? 0 : parse_index(ends.front());
  const std::optional<int> last = parse_index(ends.back());
  if (ends.size() > 2 || !first || (!open_end && (!last || *last < *first)))
    throw CLI::ValidationError("--layers", value + " is not a range such as 4:8, 4:, :8 or 4");
  return {*first, last};
}

// By default, whatever lies downstream of the tensors that are given.
LayerRange choose_range(const GoldenArguments& arguments) {
  if (arguments.layers) return *arguments.layers;
  LayerRange range;
  if (!arguments.inputs.empty() || !arguments.stimuli.empty()) return range;
  for (const std::string& from : arguments.from)
    range.first = std::max(range.first, TensorArgument(from).layer.value_or(-1) + 1);
  return range;
}

LayerTensors read_supplied(const GoldenModel& model, const GoldenArguments& arguments,
                           GoldenOptions& options) {
  LayerTensors tensors;
  for (const std::string& from : arguments.from) {
    const auto [named, file] = TensorArgument(from);
    const int layer = named ? *named : model.inputs(options.layers.first).front();
    if (!tensors.emplace(layer, model.read(file, layer, arguments.from_memory)).second)
      throw Error({file.string()}, "is the second file for its layer; name each as LAYER=FILE");
    options.keep.push_back(file);
  }
  return tensors;
}

void add_batch(const GoldenModel& model, const Input& input, std::vector<Case>& cases) {
  try {
    const auto batch = std::make_shared<std::vector<LayerValues>>(model.read_inputs(input.path));
    const auto digits = static_cast<int>(text(batch->size() - 1).size());
    for (std::size_t index = 0; index < batch->size(); ++index) {
      const std::string name = text(fs::path(input.name).stem().string(), '-', std::setfill('0'),
                                    std::setw(digits), index, ".npy");
      cases.push_back({input.path, batch->size() == 1 ? input.name : name, [batch, index] {
                         return LayerTensors{{GoldenModel::kInput, std::move((*batch)[index])}};
                       }});
    }
  } catch (const Error& error) {
    cases.push_back({input.path, input.name, [error]() -> LayerTensors { throw Error(error); }});
  }
}

std::vector<Case> list_cases(const GoldenModel& model, const GoldenArguments& arguments,
                             GoldenOptions& options, std::vector<Case> cases = {}) {
  for (const Input& input : find_inputs(arguments.inputs)) {
    options.keep.emplace_back(input.path);
    if (input.fault.empty() && lowercase(fs::path(input.path).extension().string()) == ".npy") {
      add_batch(model, input, cases);
      continue;
    }
    cases.push_back(
        {input.path, input.name, [&model, &arguments, input] {
           const bool gray = model.shape(GoldenModel::kInput).channels == 1;
           const Image image = Image::decode(input.read(), gray);
           return LayerTensors{{GoldenModel::kInput, model.input(image, arguments.picture)}};
         }});
  }
  for (const std::string& word : arguments.stimuli) {
    const auto kind = static_cast<Stimulus>(
        std::find(kStimulusNames.begin(), kStimulusNames.end(), word) - kStimulusNames.begin());
    for (int index = 0; index < arguments.count; ++index) {
      const std::uint64_t seed = std::uint64_t{arguments.seed} + index;
      const std::string name = text(word, '-', seed);
      cases.push_back({name, name, [&model, kind, seed, range = options.layers] {
                         return model.stimulus(kind, seed, range);
                       }});
    }
  }
  if (cases.empty() && !arguments.from.empty()) {
    const fs::path file = TensorArgument(arguments.from.front()).file;
    cases.push_back({file.string(), file.filename().string(), [] { return LayerTensors(); }});
  }
  return cases;
}

// `first_cases` come before those that the arguments name.
Status write_set(const GoldenArguments& arguments, std::vector<Case> first_cases = {}) {
  GoldenModel model(arguments.model.path, arguments.model.options);
  print_warnings(model.warnings());
  GoldenOptions options = arguments.options;
  options.layers = choose_range(arguments);
  const LayerTensors supplied = read_supplied(model, arguments, options);
  const std::vector<Case> cases = list_cases(model, arguments, options, std::move(first_cases));
  options.subfolders = cases.size() > 1;

  GoldenWriter writer(model, arguments.output, options);
  Progress progress(cases.size(), "cases");
  std::vector<Json> lines;
  std::size_t failures = 0;
  for (const Case& each : cases) {
    progress.show(lines.size());
    Json& line = lines.emplace_back(Json{{"image", each.shown}});
    LayerTensors tensors = supplied;
    try {
      tensors.merge(each.make());
    } catch (const Error& error) {
      const std::string cause = error.place().file == each.shown ? error.cause() : error.what();
      line["error"] = cause;
      progress.hide();
      print_error(text(each.shown, ": ", cause));
      ++failures;
      continue;
    }
    line["folder"] = writer.add(each.name, std::move(tensors)).string();
  }
  progress.hide();
  if (failures < cases.size()) writer.finish();
  for (const Json& line : lines) print_line(to_text(line));
  return failures == 0 ? kSuccess : kFailure;
}

// A set for each stage, of the inputs that the cascade gives it.
Status write_cascade(const GoldenArguments& arguments) {
  if (arguments.layers || !arguments.from.empty()) {
    print_error("--layers and --from are for one stage: give its file to -m");
    return kWrongUsage;
  }
  const ModelArguments& model = arguments.model;
  FaceSession session(FaceModel::load(model.path, model.options), model.threads());
  GoldenArguments each = arguments;
  each.inputs.clear();
  std::array<std::vector<Case>, kFaceStages> cases;
  bool all_good = true;
  for (const Input& input : find_inputs(arguments.inputs)) {
    each.options.keep.emplace_back(input.path);
    try {
      const auto tensors = session.stage_inputs(Image::decode(input.read()), arguments.crops);
      for (int stage = 0; stage < kFaceStages; ++stage) {
        int number = 0;
        for (const Tensor& tensor : tensors[stage]) {
          const std::string name = text(fs::path(input.name).stem().string(), '-', number++);
          cases[stage].push_back(
              {input.path, name + ".crop", [tensor] {
                 return LayerTensors{{GoldenModel::kInput, {tensor.shape, {}, tensor.values}}};
               }});
        }
      }
    } catch (const Error& error) {
      print_line(to_text({{"image", input.path}, {"error", error.cause()}}));
      print_error(text(input.path, ": ", error.cause()));
      all_good = false;
    }
  }

  for (int stage = 0; stage < kFaceStages; ++stage) {
    const std::string name = kFaceStageNames[stage];
    if (cases[stage].empty() && arguments.stimuli.empty()) {
      print_error(text("no candidate reached ", name,
                       ", so it has no set; use a picture with a face, or --stimulus"));
      return kFailure;
    }
    each.model.path = FaceModel::stage_file(model.path, stage);
    each.output = arguments.output / name;
    each.options.c_prefix = name + '_';
    all_good &= write_set(each, std::move(cases[stage])) == kSuccess;
  }
  return all_good ? kSuccess : kFailure;
}

void add_file_options(CLI::App& command, GoldenOptions& options) {
  const auto [format, layout, word] = add_memory_options(command, "--", options.memory);
  format->description("npy (default), bin, txt, hex (for $readmemh), coe, mif or h");
  layout->description("Of tensors: chw (default), hwc or blocked:N");
  word->description("Values in a word, the first in the low bits (default: 1)");
  command
      .add_option("--weight-layout", options.weight_layout,
                  "oihw (default), hwio, ohwi or tiled:INPUTSxOUTPUTS")
      ->type_name("NAME")
      ->check(accepted_by(MemoryLayout::for_weights));
  command
      .add_option("--weight-word", options.weights_per_word, "Weights in a word (default: --word)")
      ->type_name("N")
      ->check(word_size());
  command.add_flag("--accumulators", options.accumulators,
                   "Also write the sums before the activation");
}

void add_stimulus_options(CLI::App& command, GoldenArguments& arguments) {
  CLI::Option* stimulus =
      command.add_option("--stimulus", arguments.stimuli, "Make inputs; takes a list with commas")
          ->type_name("KIND")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->transform(CLI::IsMember(kStimulusNames, CLI::ignore_case));
  command.add_option("--seed", arguments.seed, "Of the first stimulus of each kind (default: 1)")
      ->type_name("N")
      ->needs(stimulus);
  command.add_option("--count", arguments.count, "Stimuli of each kind (default: 1)")
      ->type_name("N")
      ->check(CLI::Range(1, kMaxCount).description(""))
      ->needs(stimulus);
}

}  // namespace

Command add_golden(CLI::App& command) {
  auto arguments = std::make_shared<GoldenArguments>();
  add_inputs(command, arguments->inputs)
      ->description("Images, folders, .txt lists, -, or CHW or NCHW .npy tensors");
  arguments->model.declare(command);
  add_folder(command, "-o,--output", arguments->output, "The folder to write the set in")
      ->required();
  add_file_options(command, arguments->options);
  command
      .add_option_function<std::string>(
          "--layers",
          [&layers = arguments->layers](const std::string& value) { layers = parse_range(value); },
          "Only these layers, both ends included")
      ->type_name("A:B");
  command
      .add_option("--from", arguments->from,
                  "Take this as LAYER's output; without LAYER, as the first layer's input")
      ->type_name("[LAYER=]FILE")
      ->allow_extra_args(false);
  const auto from = add_memory_options(command, "--from-", arguments->from_memory);
  from[0]->description("The format of those files (default: by the extension)");
  from[1]->description("Their layout (default: --layout)");
  from[2]->description("Their values in a word (default: --word)");
  add_stimulus_options(command, *arguments);
  command
      .add_option("--crops", arguments->crops,
                  "With a face cascade's folder: cases for each stage from each image (default: 1)")
      ->type_name("N")
      ->check(CLI::Range(1, kMaxCount).description(""));
  add_detect_options(command, arguments->picture);
  for (const char* unused : {"--threshold", "--nms"})
    command.remove_option(command.get_option(unused));

  command.final_callback([&given = *arguments, from] {
    if (given.inputs.empty() && given.stimuli.empty() && given.from.empty())
      throw CLI::RequiredError("INPUT, --stimulus or --from");
    const MemoryOptions& memory = given.options.memory;
    if (from[1]->empty()) given.from_memory.layout = memory.layout;
    if (from[2]->empty()) given.from_memory.values_per_word = memory.values_per_word;
    if ((memory.format.empty() || lowercase(memory.format) == "npy") &&
        (memory.values_per_word > 1 || given.options.weights_per_word > 1)) {
      throw CLI::ValidationError(
          "--word", "npy files have no words; choose another --format, or use --from-word");
    }
  });
  command.footer(
      "Examples:\n"
      "  yolo-cli golden -m dpu.safetensors dog.jpg -o vectors\n"
      "  yolo-cli golden -m q88.safetensors photos -o vectors --format hex --layout blocked:8 \\\n"
      "      --weight-layout tiled:8x16 --word 8 --accumulators\n"
      "  yolo-cli golden -m q88.safetensors --stimulus ties,extremes --layers 4:5 -o corners\n"
      "  yolo-cli golden -m q88.safetensors --from 8=board8.bin --from 12=board12.bin -o rest");
  return [arguments] {
    return arguments->model.is_cascade() ? write_cascade(*arguments) : write_set(*arguments);
  };
}

}  // namespace yolo::cli
