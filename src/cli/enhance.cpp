#include "yolo/enhance.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "api/model_files.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/batch.hpp"
#include "cli/commands.hpp"
#include "cli/filter_arguments.hpp"
#include "cli/output_names.hpp"
#include "cli/stamp.hpp"
#include "enhance/sheet.hpp"
#include "formats/labels.hpp"

namespace yolo::cli {
namespace {

namespace fs = std::filesystem;

struct EnhanceArguments {
  BatchArguments batch;
  fs::path output;
  std::optional<Filter> filter;  ///< None for a sheet.
  FilterParameters parameters;
  bool with_labels = false;
  int threads = 0;
  std::string isa;

  Image sheet(Enhancer& enhancer, const Image& image) const {
    return filter_sheet(enhancer, image, parameters.for_filter({}));
  }
};

/// Each input's row is the bytes of its frame.
class FrameFormat : public Format {
 public:
  Layout layout() const override {
    Layout frames;
    frames.binary = true;
    return frames;
  }
  std::vector<std::string> rows(const Input& /*input*/, const Json& line) const override {
    std::vector<std::string> frames;
    if (line.contains("ppm")) frames.push_back(line["ppm"].get<std::string>());
    return frames;
  }
};

Json enhanced_frame(Enhancer& enhancer, Image image, const EnhanceArguments& arguments) {
  if (!arguments.filter) image = arguments.sheet(enhancer, image);
  std::string ppm = text("P6\n", image.width(), ' ', image.height(), "\n255\n");
  const std::size_t header = ppm.size();
  ppm.resize(header + std::size_t{3} * image.width() * image.height());
  const MutableImageView pixels = {reinterpret_cast<std::uint8_t*>(ppm.data() + header),
                                   image.width(), image.height()};
  const EnhanceOptions unchanged = {Filter::kGc, 1};
  enhancer.apply(image, pixels,
                 arguments.filter ? arguments.parameters.for_filter(*arguments.filter) : unchanged);
  Json line;
  line["ppm"] = std::move(ppm);
  return line;
}

/// Copies label files, and the names of their classes, to where `eval` and Darknet look for them.
class LabelCarrier {
 public:
  explicit LabelCarrier(fs::path folder) : folder_(std::move(folder)) {}

  /// Gives the copy, if the input has labels.
  std::optional<fs::path> carry(const Input& input, fs::path picture) {
    fs::path copy = picture.replace_extension(".txt");
    const auto labels = input.is_stdin() ? std::nullopt : find_label_file(input.path);
    if (!labels) {
      if (fs::exists(copy))
        throw Error({copy.string()}, "would pass for the labels of an image that has none");
      return std::nullopt;
    }
    if (const auto names = find_class_names(*labels, input.top_folder())) {
      const bool beside = names->parent_path() == labels->parent_path();
      const std::lock_guard lock(names_);
      keep_copy(*names, (beside ? copy.parent_path() : folder_) / names->filename());
    }
    keep_copy(*labels, copy);
    any_ = true;
    return copy;
  }

  bool carried_any() const { return any_; }

 private:
  static void keep_copy(const fs::path& from, const fs::path& to) {
    constexpr std::size_t kLargest = std::size_t{64} << 20;
    const std::string content = read_file(from, kLargest);
    if (!fs::exists(fs::symlink_status(to))) return write_file(to, content);
    if (!fs::is_regular_file(to) || read_start(to, content.size() + 1) != content)
      throw Error({to.string()}, "exists, and is kept, but differs from " + from.string());
  }

  fs::path folder_;
  std::mutex names_;
  std::atomic<bool> any_ = false;
};

Status run_enhance(const EnhanceArguments& arguments) {
  const int threads = thread_count(arguments.threads);
  const auto start = [&](int share) { return Enhancer(share, arguments.isa); };
  if (arguments.output == "-") {
    const auto frame = [&](Enhancer& enhancer, const Input& input) {
      return enhanced_frame(enhancer, input.decode(), arguments);
    };
    return Batch(arguments.batch).run(threads, start, frame, FrameFormat());
  }

  const Batch batch(arguments.batch, {arguments.output});
  const OutputNames names(batch.inputs(), arguments.output, ".png");
  LabelCarrier labels(arguments.output);
  const Status status = batch.run(threads, start, [&](Enhancer& enhancer, const Input& input) {
    Image image = input.decode();
    if (arguments.filter) {
      enhancer.apply_in_place(image, arguments.parameters.for_filter(*arguments.filter));
    } else {
      image = arguments.sheet(enhancer, image);
    }
    const fs::path path = names(input);
    Json line = {{"output", path.string()}};
    const Stamp stamp("enhance", input);
    if (arguments.with_labels) {
      stamp.check(path);  // Or the labels would lie beside another picture.
      // Labels go first: a picture without them would teach that it shows nothing.
      if (const auto copy = labels.carry(input, path)) line["labels"] = copy->string();
    }
    stamp.save(image, path);
    return line;
  });
  if (arguments.with_labels && !labels.carried_any() && status == kSuccess)
    print_warnings({"no image has a label file, beside it or in a labels/ folder beside images/"});
  return status;
}

}  // namespace

Command add_enhance(CLI::App& command) {
  auto arguments = std::make_shared<EnhanceArguments>();
  arguments->batch.declare_inputs(command);
  CLI::Option* filter = add_filter(command, "--filter", arguments->filter,
                                   "gc, clahe, gc-clahe, restored-gc-clahe, rows or rghs");
  CLI::Option* sheet =
      command.add_flag("--sheet", "Or show the picture and every filter side by side")
          ->excludes(filter);
  add_path(command, "-o,--output", arguments->output,
           "Save DIR/STEM.png, or with - write PPM frames to standard output")
      ->type_name("DIR")
      ->required();
  command.add_flag("--with-labels", arguments->with_labels, "Copy each label file to DIR/STEM.txt")
      ->excludes(sheet);
  add_compute_options(command, arguments->threads, arguments->isa);
  arguments->parameters.declare(command, "Filter parameters");
  command.callback([arguments, sheet] {
    std::vector<std::optional<Filter>> used = {arguments->filter};
    if (sheet->count() > 0) used.assign(kFilters.begin(), kFilters.end());
    if (!used.front()) throw CLI::RequiredError("--filter or --sheet");
    if (arguments->with_labels && arguments->output == "-")
      throw CLI::ValidationError("--with-labels", "needs a folder for -o");
    arguments->parameters.check(used);
  });
  command.footer(
      "Examples:\n"
      "  yolo-cli enhance --sheet frame.jpg -o sheets\n"
      "  yolo-cli enhance --filter rows train --with-labels -o train-rows\n"
      "  ffmpeg -i in.mp4 -f image2pipe -c:v ppm - | yolo-cli enhance --filter rghs - -o - |\n"
      "    ffmpeg -f image2pipe -c:v ppm -i - -pix_fmt yuv420p out.mp4");
  return [arguments] { return run_enhance(*arguments); };
}

}  // namespace yolo::cli
