#include "cli/detection_job.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "base/folders.hpp"
#include "base/text.hpp"
#include "cli/detection_formats.hpp"
#include "cli/detections.hpp"
#include "cli/stamp.hpp"
#include "image/region.hpp"

namespace yolo::cli {
namespace {

// One visible folder on any file system: what could be more than a name is escaped as in a URL.
std::string class_folder(const Detection& detection) {
  constexpr std::size_t kLongestName = 200;
  const std::string label = valid_utf8(std::string(detection.label));
  std::string name;
  for (std::size_t at = 0; at < label.size(); ++at) {
    const auto byte = static_cast<unsigned char>(label[at]);
    const bool plain =
        byte >= ' ' &&
        std::string_view(R"(/\:*?"<>|%)").find(label[at]) == std::string_view::npos &&
        (byte != '.' || (at > 0 && at + 1 < label.size()));
    name += plain ? std::string(1, label[at])
                  : text('%', std::hex, std::uppercase, std::setfill('0'), std::setw(2), int{byte});
  }
  return name.empty() || name.size() > kLongestName ? text(detection.class_id) : name;
}

std::string format_name(const DetectionArguments& arguments) {
  if (!arguments.format.empty()) return lowercase(arguments.format);
  return lowercase(arguments.batch.output.extension().string()) == ".csv" ? "csv" : "jsonl";
}

}  // namespace

void DetectionArguments::declare(CLI::App& command) {
  command_name = command.get_name();
  batch.declare_inputs(command);
  batch.declare_output(command);
  command.add_option("--format", format, "Of the results (default: jsonl, or csv for -o FILE.csv)")
      ->type_name("NAME")
      ->check(CLI::IsMember({"jsonl", "csv", "darknet", "coco"}, CLI::ignore_case));
  add_folder(command, "--draw", draw, "Save annotated pictures in this folder");
  add_folder(command, "--crops", crops, "Save each box as DIR/LABEL/IMAGE_N.jpg");
  CLI::Option* folder =
      add_folder(command, "--labels", labels, "Save Darknet label files in this folder");
  command.add_flag("--save-labels", labels_beside, "Or beside each image")->excludes(folder);
  command.add_flag("--overwrite-labels", overwrite_labels, "Replace label files that exist");
}

void DetectionArguments::check() const {
  batch.check();
  if (overwrite_labels && labels.empty() && !labels_beside)
    throw CLI::ValidationError("--overwrite-labels", "needs --labels or --save-labels");
  if (std::count(batch.inputs.begin(), batch.inputs.end(), "-") == 0) return;
  if (labels_beside)
    throw CLI::ValidationError("--save-labels",
                               "cannot save beside standard input; use --labels DIR");
  if (format_name(*this) == "coco")
    throw CLI::ValidationError("--format", "COCO results need file names, which - does not have");
}

DetectionJob::DetectionJob(const DetectionArguments& arguments,
                           const std::vector<std::string>& labels, int landmarks)
    : command_name_(arguments.command_name),
      batch_(arguments.batch, {arguments.draw, arguments.crops}),
      format_(detection_format(format_name(arguments), batch_.inputs(), labels, landmarks)),
      crops_folder_(arguments.crops) {
  const InputList& inputs = batch_.inputs();
  if (!arguments.draw.empty()) pictures_.emplace(inputs, arguments.draw, ".jpg");
  if (!arguments.crops.empty()) crops_.emplace(inputs, arguments.crops, ".jpg");
  if (!arguments.labels.empty() || arguments.labels_beside)
    labels_.emplace(inputs, arguments.labels, arguments.overwrite_labels);
}

Json DetectionJob::report(const Input& input, Image image, const std::vector<Detection>& detections,
                          const std::function<void(Image&)>& decorate) const {
  const Size size{image.width(), image.height()};
  if (labels_) labels_->save(input, size, detections);
  if ((pictures_ || crops_) && image.format() == PixelFormat::kGray) image = input.decode();
  if (crops_) save_crops(input, image, detections);
  if (pictures_) {
    draw(image, detections);
    if (decorate) decorate(image);
    Stamp(command_name_, input).save(image, (*pictures_)(input));
  }
  return detections_json(size, detections);
}

void DetectionJob::save_crops(const Input& input, const Image& image,
                              const std::vector<Detection>& detections) const {
  // Every pixel that the box touches, and at least one.
  const auto span = [](float low, float high, int side) {
    const auto end = static_cast<float>(side);
    const int first = std::min(static_cast<int>(std::clamp(low, 0.F, end)), side - 1);
    const auto last = static_cast<int>(std::ceil(std::clamp(high, 0.F, end)));
    return std::pair(first, std::clamp(last - first, 1, side - first));
  };
  const std::string stem = crops_->stem(input);
  const Stamp stamp(command_name_ + "-crop", input);
  int number = 0;
  for (const Detection& detection : detections) {
    const std::filesystem::path path =
        crops_folder_ / class_folder(detection) / text(stem, '_', ++number, ".jpg");
    if (!crops_->may_write(path)) throw Error({path.string()}, "exists, and is not a crop");
    const auto [left, width] = span(detection.box.x_min, detection.box.x_max, image.width());
    const auto [top, height] = span(detection.box.y_min, detection.box.y_max, image.height());
    make_folder(path.parent_path());
    stamp.save(Image(view_of(image, {left, top, width, height})), path);
  }
}

}  // namespace yolo::cli
