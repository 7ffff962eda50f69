#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/detection_job.hpp"
#include "cli/filter_arguments.hpp"
#include "cli/tile_arguments.hpp"

namespace yolo::cli {
namespace {

struct DetectArguments {
  ModelArguments model;
  DetectionArguments job;
  DetectOptions options;
  std::vector<std::string> classes;
  std::optional<Filter> filter;
  std::optional<Filter> draw_filter;
  FilterParameters parameters;
};

/// One thread's share of a job.
class DetectWorker {
 public:
  DetectWorker(const Model& model, const DetectArguments& arguments, int threads)
      : arguments_(arguments), gray_(model.input_shape().channels == 1), session_(model, threads) {
    if (arguments.filter || arguments.draw_filter)
      enhancer_.emplace(threads, arguments.model.options.isa);
  }

  /// Gives the detections, and the picture to show them on.
  std::pair<std::vector<Detection>, Image> detect(const Input& input) {
    const auto filtered = [&](Filter filter) {
      Image image = input.decode();
      enhancer_->apply_in_place(image, arguments_.parameters.for_filter(filter));
      return image;
    };
    const DetectOptions& options = arguments_.options;
    const std::optional<Filter>& seen = arguments_.filter;
    const std::optional<Filter>& shown = arguments_.draw_filter;
    Image image = seen ? filtered(*seen) : input.decode(gray_);
    std::vector<Detection> found = gray_ && seen ? session_.detect(Image(image, true), options)
                                                 : session_.detect(image, options);
    if (shown && !seen && !gray_) {
      enhancer_->apply_in_place(image, arguments_.parameters.for_filter(*shown));
    } else if (shown && shown != seen) {
      image = filtered(*shown);
    }
    return {std::move(found), std::move(image)};
  }

 private:
  const DetectArguments& arguments_;
  bool gray_;
  Session session_;
  std::optional<Enhancer> enhancer_;
};

// Marks the classes that a word names: by label, else by label in any case, else by number.
bool choose_class(const std::vector<std::string>& labels, const std::string& word,
                  std::vector<bool>& chosen) {
  const auto mark = [&](const auto& matches) {
    bool any = false;
    for (std::size_t id = 0; id < labels.size(); ++id) {
      if (matches(id)) chosen[id] = any = true;
    }
    return any;
  };
  return mark([&](std::size_t id) { return labels[id] == word; }) ||
         mark([&](std::size_t id) { return lowercase(labels[id]) == lowercase(word); }) ||
         mark([&](std::size_t id) { return std::to_string(id) == word; });
}

Status detect(const DetectArguments& arguments) {
  const Model model = arguments.model.load();
  if (!model.is_detector()) {
    throw Error({arguments.model.path.string()},
                "has no [yolo] or [region] head; for a classifier, use classify");
  }
  std::vector<bool> chosen(model.labels().size(), arguments.classes.empty());
  for (const std::string& word : arguments.classes) {
    if (choose_class(model.labels(), std::string(trim(word)), chosen)) continue;
    print_error(text("--classes: \"", word,
                     "\" is no label of this model, and no number from 0 to ", chosen.size() - 1));
    return kWrongUsage;
  }

  const DetectionJob job(arguments.job, model.labels());
  return job.run(
      arguments.model.threads(),
      [&](int threads) { return DetectWorker(model, arguments, threads); },
      [&](DetectWorker& worker, const Input& input) {
        auto [found, image] = worker.detect(input);
        const auto is_unwanted = [&](const Detection& one) { return !chosen[one.class_id]; };
        found.erase(std::remove_if(found.begin(), found.end(), is_unwanted), found.end());
        return job.report(input, std::move(image), found);
      });
}

}  // namespace

Command add_detect(CLI::App& command) {
  auto arguments = std::make_shared<DetectArguments>();
  arguments->model.declare(command);
  add_detect_options(command, arguments->options);
  add_tile_options(command, arguments->options);
  command.add_option("--classes", arguments->classes, "Keep only these, by label or number")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  arguments->job.declare(command);
  add_filter(command, "--filter", arguments->filter, kNetworkFilterHelp);
  add_filter(command, "--draw-filter", arguments->draw_filter, "Enhance only --draw and --crops");
  arguments->parameters.declare(command);
  command.callback([arguments] {
    arguments->job.check();
    if (arguments->draw_filter && arguments->job.draw.empty() && arguments->job.crops.empty())
      throw CLI::ValidationError("--draw-filter", "needs --draw or --crops");
    arguments->parameters.check({arguments->filter, arguments->draw_filter});
  });
  command.footer(
      "Examples:\n"
      "  yolo-cli detect -m models/yolov3-tiny.cfg photos > results.jsonl\n"
      "  yolo-cli detect -m models/yolov3-tiny.cfg dog.jpg --draw annotated\n"
      "  yolo-cli detect -m models/yolov3-tiny.cfg photos --classes dog,cat -o pets.csv --resume\n"
      "  ffmpeg -i in.mp4 -f image2pipe -c:v ppm - | yolo-cli detect -m models/yolov3-tiny.cfg -\n"
      "  yolo-cli detect -m my.cfg --weights my_best.weights --size 640x384 --threshold 0.5 "
      "list.txt");
  return [arguments] { return detect(*arguments); };
}

}  // namespace yolo::cli
