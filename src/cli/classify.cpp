#include <climits>
#include <memory>

#include "cli/batch.hpp"
#include "cli/commands.hpp"

namespace yolo::cli {
namespace {

struct ClassifyArguments {
  ModelArguments model;
  BatchArguments batch;
  ClassifyOptions options;
};

Status classify(const ClassifyArguments& arguments) {
  const Model model = arguments.model.load();
  if (model.is_detector())
    throw Error({arguments.model.path.string()}, "is a detector; use detect");
  const bool gray = model.input_shape().channels == 1;
  return Batch(arguments.batch)
      .run(
          arguments.model.threads(), [&](int threads) { return Session(model, threads); },
          [&](Session& session, const Input& input) {
            const Image image = input.decode(gray);
            Json members;
            for (const auto& [class_id, label, score] :
                 session.classify(image, arguments.options)) {
              members["classes"].push_back(
                  {{"class_id", class_id}, {"label", label}, {"score", rounded(score, 6)}});
            }
            return members;
          });
}

}  // namespace

Command add_classify(CLI::App& command) {
  auto arguments = std::make_shared<ClassifyArguments>();
  arguments->model.declare(command);
  command.add_option("--top", arguments->options.top, "How many classes to print")
      ->capture_default_str()
      ->check(CLI::Range(1, INT_MAX).description(""));
  add_resize(command, arguments->options.resize);
  arguments->batch.declare_inputs(command);
  arguments->batch.declare_output(command);
  command.callback([arguments] { arguments->batch.check(); });
  command.footer(
      "Example:\n  yolo-cli classify -m darknet19.cfg --names imagenet.shortnames.list --top 3 "
      "photos");
  return [arguments] { return classify(*arguments); };
}

}  // namespace yolo::cli
