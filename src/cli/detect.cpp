#include <algorithm>
#include <iterator>
#include <memory>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/detection_job.hpp"
#include "cli/tile_arguments.hpp"

namespace yolo::cli {
namespace {

struct DetectArguments {
  ModelArguments model;
  DetectionArguments job;
  DetectOptions options;
  std::vector<std::string> classes;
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

  const bool gray = model.input_shape().channels == 1;
  const DetectionJob job(arguments.job, model.labels());
  return job.run(
      arguments.model.threads(), [&](int threads) { return Session(model, threads); },
      [&](Session& session, const Input& input) {
        Image image = input.decode(gray);
        const std::vector<Detection>& all = session.detect(image, arguments.options);
        std::vector<Detection> wanted;
        std::copy_if(all.begin(), all.end(), std::back_inserter(wanted),
                     [&](const Detection& found) -> bool { return chosen[found.class_id]; });
        return job.report(input, std::move(image), wanted);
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
