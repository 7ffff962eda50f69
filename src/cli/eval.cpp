#include <algorithm>
#include <memory>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/eval_output.hpp"
#include "cli/filter_arguments.hpp"
#include "cli/models.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/svg.hpp"
#include "cli/tile_arguments.hpp"
#include "eval/evaluate.hpp"

namespace yolo::cli {
namespace {

namespace fs = std::filesystem;

struct EvalArguments {
  ModelArguments common;
  std::vector<ModelArguments> models;
  std::string dataset;
  EvalOptions options;
  std::optional<Filter> filter;
  FilterParameters parameters;
  bool json = false;
  std::string plot;
};

std::vector<NamedModel> load_models(const EvalArguments& arguments) {
  std::vector<NamedModel> models;
  for (const std::string& name : name_models(arguments.models)) {
    const ModelArguments& source = arguments.models[models.size()];
    models.push_back({name, source.load()});
    if (models.back().model.is_detector() != models.front().model.is_detector()) {
      throw Error({source.path.string()}, "a detector and a classifier cannot be compared");
    }
  }
  return models;
}

// Before the run, which may be long.
void check_plot_path(const EvalArguments& arguments, const Dataset& dataset) {
  const fs::path plot = arguments.plot;
  std::error_code ignored;
  if (!fs::is_directory(fs::absolute(plot).parent_path(), ignored)) {
    throw Error({arguments.plot}, "cannot be written: its folder is not there");
  }
  if (!fs::exists(plot, ignored)) return;
  std::vector<fs::path> inputs = {dataset.path, dataset.classes_file};
  for (const Sample& sample : dataset.samples) inputs.emplace_back(sample.image.path);
  for (const ModelArguments& model : arguments.models) {
    inputs.insert(inputs.end(), {model.path, model.options.weights, model.options.names});
  }
  if (std::any_of(inputs.begin(), inputs.end(),
                  [&](const fs::path& input) { return fs::equivalent(input, plot, ignored); })) {
    throw Error({arguments.plot}, "is an input, which the plot will not replace");
  }
}

// Evaluates under a progress bar, and prints the results.
template <class Evaluate>
auto run(const Evaluate& evaluate, const std::vector<NamedModel>& models, const Dataset& dataset,
         const EvalArguments& arguments) {
  EvalOptions options = arguments.options;
  options.threads = arguments.common.threads();
  auto evaluation = [&] {
    Progress progress(dataset.samples.size(), "images");
    options.on_warning = [](const std::string& warning) { print_warnings({warning}); };
    options.on_progress = [&](std::size_t done) { progress.show(done); };
    return evaluate(models, dataset, options);
  }();
  for (const auto& [image, cause] : evaluation.failures) print_error(text(image, ": ", cause));
  print_line(arguments.json ? to_text(to_json(evaluation, options))
                            : to_table(evaluation, options));
  return evaluation;
}

Status eval(const EvalArguments& arguments) {
  const std::vector<NamedModel> models = load_models(arguments);
  const bool plotting = !arguments.plot.empty();
  if (!models.front().model.is_detector()) {
    if (plotting) throw Error({models.front().name}, "is a classifier, and has no curves to plot");
    const Dataset dataset = read_class_folders(arguments.dataset);
    const auto evaluation = run(evaluate_classifiers, models, dataset, arguments);
    return evaluation.failures.empty() ? kSuccess : kFailure;
  }
  const Dataset dataset = read_detection_dataset(arguments.dataset);
  if (plotting) check_plot_path(arguments, dataset);
  const auto evaluation = run(evaluate_detectors, models, dataset, arguments);
  if (plotting) write_file(arguments.plot, to_svg(evaluation, arguments.options.protocol));
  return evaluation.failures.empty() ? kSuccess : kFailure;
}

}  // namespace

Command add_eval(CLI::App& command) {
  auto arguments = std::make_shared<EvalArguments>();
  EvalOptions& options = arguments->options;
  command
      .add_option("DATASET", arguments->dataset,
                  "A folder or list of images with Darknet labels, a .data file or a COCO .json; "
                  "for a classifier, a folder of class folders")
      ->type_name("")
      ->required();
  arguments->common.declare(command);
  for (const char* option : {"--model", "--weights", "--names"}) {
    command.get_option(option)->take_all();
  }
  add_detect_options(command, options.detect);
  add_tile_options(command, options.detect);
  add_filter(command, "--filter", arguments->filter, kNetworkFilterHelp);
  arguments->parameters.declare(command);
  command
      .add_option_function<std::string>(
          "--protocol",
          [&options](const std::string& name) {
            options.protocol = lowercase(name) == "darknet" ? Protocol::kDarknet : Protocol::kCoco;
          },
          "As pycocotools (default), or as darknet detector map")
      ->type_name("NAME")
      ->check(CLI::IsMember({"coco", "darknet"}, CLI::ignore_case));
  command
      .add_option("--score", options.counted_above,
                  "Precision, recall, F1 and their counts take scores above this")
      ->capture_default_str()
      ->check(fraction());
  command.add_flag("--json", arguments->json, "Print JSON");
  command.add_option("--plot", arguments->plot, "Save the precision-recall curves")
      ->type_name("FILE.svg")
      ->check(svg::check_name);
  command.callback([&command, arguments] {
    arguments->models = each_model(command, arguments->common);
    // Nothing below the threshold is there to count, and the output must state the true limit.
    EvalOptions& parsed = arguments->options;
    parsed.counted_above = std::max(parsed.counted_above, parsed.detect.threshold);
    arguments->parameters.check({arguments->filter});
    if (arguments->filter) parsed.enhance = arguments->parameters.for_filter(*arguments->filter);
  });
  command.footer(
      "Repeat -m to compare models. Give --weights and --names once for all, or once for each.\n\n"
      "Examples:\n"
      "  yolo-cli eval -m weights/underwater-demo.cfg weights/scenes --plot curves.svg\n"
      "  yolo-cli eval -m my.cfg --weights my_best.weights obj.data --protocol darknet\n"
      "  yolo-cli eval -m yolov3-tiny.cfg -m yolov4-tiny.cfg annotations/instances_val2017.json");
  return [arguments] { return eval(*arguments); };
}

}  // namespace yolo::cli
