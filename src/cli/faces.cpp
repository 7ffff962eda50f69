#include <algorithm>
#include <memory>

#include "cli/commands.hpp"
#include "cli/detection_job.hpp"

namespace yolo::cli {
namespace {

constexpr const char* kFaceLabel = "face";

struct FacesArguments {
  ModelArguments model;
  DetectionArguments job;
  FaceOptions options;
  bool stats = false;
};

void mark_landmarks(Image& image, const Face& face) {
  const int radius = static_cast<int>(face.box.x_max - face.box.x_min) / 48 + 1;
  const auto around = [&](float place, int side) {
    const auto centre = static_cast<int>(std::clamp(place, -1e6F, 1e6F));
    return std::pair(std::max(centre - radius, 0), std::min(centre + radius, side - 1));
  };
  for (const Landmark& point : face.landmarks) {
    const auto [left, right] = around(point.x, image.width());
    const auto [top, bottom] = around(point.y, image.height());
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) std::copy_n("\x00\xFF\x00", 3, image.pixel(x, y));
    }
  }
}

Json work_json(const FaceWork& work) {
  Json json = {{"levels", Json::array()}, {"inputs", work.inputs}};
  for (const Size& level : work.levels) json["levels"].push_back({level.width, level.height});
  for (const double time : work.milliseconds) json["ms"].push_back(rounded(time, 3));
  return json;
}

Status faces(const FacesArguments& arguments) {
  const FaceModel model = FaceModel::load(arguments.model.path, arguments.model.options);
  print_warnings(model.warnings());
  const DetectionJob job(arguments.job, {kFaceLabel}, std::tuple_size_v<decltype(Face::landmarks)>);
  return job.run(
      arguments.model.threads(), [&](int threads) { return FaceSession(model, threads); },
      [&](FaceSession& session, const Input& input) {
        Image image = input.decode();
        const std::vector<Face>& found = session.detect(image, arguments.options);
        std::vector<Detection> boxes(found.size());
        std::transform(found.begin(), found.end(), boxes.begin(), [](const Face& face) {
          return Detection{0, kFaceLabel, face.score, face.box};
        });
        Json line = job.report(input, std::move(image), boxes, [&](Image& picture) {
          for (const Face& face : found) mark_landmarks(picture, face);
        });
        for (std::size_t index = 0; index < found.size(); ++index) {
          Json& points = line["detections"][index]["landmarks"];
          for (const auto& [x, y] : found[index].landmarks)
            points.push_back({rounded(x, 2), rounded(y, 2)});
        }
        if (arguments.stats) line["stats"] = work_json(session.work());
        return line;
      });
}

}  // namespace

Command add_faces(CLI::App& command) {
  auto arguments = std::make_shared<FacesArguments>();
  FaceOptions& options = arguments->options;
  ModelArguments& model = arguments->model;
  add_path(command, "-m,--model", model.path,
           "The folder of pnet, rnet and onet, float or quantised")
      ->type_name("DIR")
      ->required();
  add_compute_options(command, model.options.threads, model.options.isa);
  command.add_option("--min-size", options.min_size, "The side of the smallest face, in pixels")
      ->capture_default_str()
      ->check(CLI::Range(FaceOptions::kLeastMinSize, 1 << 20).description(""));
  command.add_option("--factor", options.factor, "From one level of the pyramid to the next")
      ->capture_default_str()
      ->check(fraction() & CLI::Range(0.01F, FaceOptions::kLargestFactor).description(""));
  CLI::Option* all = command
                         .add_option_function<std::vector<float>>(
                             "--thresholds",
                             [&options](const std::vector<float>& given) {
                               std::copy_n(given.begin(), kFaceStages, options.thresholds.begin());
                             },
                             "Of the three stages (default: 0.6,0.7,0.7)")
                         ->type_name("P,R,O")
                         ->delimiter(',')
                         ->expected(kFaceStages)
                         ->allow_extra_args(false)
                         ->check(fraction());
  command.add_option("--threshold", options.thresholds.back(), "Of the last stage alone")
      ->check(fraction())
      ->excludes(all);
  command
      .add_option("--nms", options.nms, "Drop a face that a better one covers by more than this")
      ->capture_default_str()
      ->check(fraction());
  command.add_flag("--stats", arguments->stats,
                   "Add the pyramid, and each stage's inputs and time");
  arguments->job.declare(command);
  command.callback([arguments] { arguments->job.check(); });
  command.footer(
      "Examples:\n"
      "  yolo-cli faces -m models/mtcnn photos > faces.jsonl\n"
      "  yolo-cli faces -m models/mtcnn team.jpg --min-size 40 --draw annotated --crops heads\n"
      "  yolo-cli faces -m models/mtcnn crowd.jpg --min-size 10 --factor 0.79 --thresholds "
      "0.5,0.5,0.3");
  return [arguments] { return faces(*arguments); };
}

}  // namespace yolo::cli
