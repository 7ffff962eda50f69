#include "eval/dataset.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/coco.hpp"
#include "formats/labels.hpp"

namespace yolo {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// Files written on Windows have backslashes.
fs::path portable_path(std::string written) {
  std::replace(written.begin(), written.end(), '\\', '/');
  return written;
}

fs::path folder_above(const fs::path& folder) { return (folder / "..").lexically_normal(); }

// Darknet counts paths from the folder that it runs in, which is usually the one above data/.
fs::path locate(const std::string& written, const fs::path& file) {
  fs::path path = portable_path(written);
  for (const fs::path& base : {fs::path(), file.parent_path(), folder_above(file.parent_path())}) {
    if (is_there(base / path)) return base / path;
  }
  return path;
}

// The images of a folder or a list, of which there is at least one.
std::vector<Input> images_of(const fs::path& source) {
  const bool listed = !is_folder(source);
  std::vector<Input> images = listed ? listed_inputs(source) : find_inputs({source.string()});
  if (images.empty()) throw Error({source.string()}, "lists no images");
  if (images.front().path == source.string() && !images.front().fault.empty()) {
    throw Error({source.string()}, images.front().fault);
  }
  if (listed) {
    for (Input& image : images) image.path = locate(image.path, source).string();
  }
  return images;
}

// Returns the label file, if there is one.
std::optional<fs::path> add_labels(const fs::path& image, Truth::Kind kind, Sample& sample,
                                   Dataset& dataset) {
  std::optional<fs::path> file = find_label_file(image);
  if (!file) return file;
  for (const auto& [truth, line] : read_label_file(*file)) {
    sample.truths.emplace_back(truth).kind = kind;
    if (truth.class_id > dataset.highest_class) {
      dataset.highest_class = truth.class_id;
      dataset.highest_class_place = {file->string(), line};
    }
  }
  return file;
}

// Returns the first label file.
fs::path add_labelled_images(const fs::path& source, Dataset& dataset) {
  std::optional<fs::path> first;
  for (const Input& image : images_of(source)) {
    Sample& sample = dataset.samples.emplace_back(Sample{image, {}});
    const auto file = add_labels(image.path, Truth::Kind::kObject, sample, dataset);
    if (!first) first = file;
  }
  if (!first) {
    const std::string& image = dataset.samples.front().image.path;
    if (!is_there(image)) throw Error({source.string()}, "lists " + image + ", which is not there");
    throw Error({source.string()},
                "has no labels: no image has a .txt beside it, or in a labels/ folder beside "
                "images/ or JPEGImages/; for COCO annotations, give the .json; "
                "tools/convert-labels converts Pascal VOC XML and CSV");
  }
  return *first;
}

void name_classes(const fs::path& file, Dataset& dataset) {
  dataset.classes = class_names(read_lines(file));
  dataset.classes_file = file;
  if (dataset.classes.empty()) throw Error({file.string()}, "has no class names");
  dataset.require_classes_below(dataset.classes.size(), file.string());
}

void read_label_folder(Dataset& dataset) {
  const fs::path labels = add_labelled_images(dataset.path, dataset);
  if (const auto names = find_class_names(labels, dataset.path)) name_classes(*names, dataset);
}

void read_data(Dataset& dataset) {
  const std::map<std::string, std::string> values = read_data_file(dataset.path);
  const auto file_at = [&](const char* key) { return locate(values.at(key), dataset.path); };
  if (values.count("valid") == 0) {
    throw Error({dataset.path.string()}, "has no line \"valid = FILE\" with the list of images");
  }
  add_labelled_images(file_at("valid"), dataset);
  if (values.count("difficult") != 0) {
    const fs::path list = file_at("difficult");
    const std::vector<Input> twins = images_of(list);
    if (twins.size() != dataset.samples.size()) {
      throw Error({list.string()}, text("must have a line for each of the ", dataset.samples.size(),
                                        " valid images, but has ", twins.size()));
    }
    for (std::size_t index = 0; index < twins.size(); ++index) {
      add_labels(twins[index].path, Truth::Kind::kDifficult, dataset.samples[index], dataset);
    }
  }
  for (const char* key : {"names", "labels"}) {  // In Darknet's order.
    if (values.count(key) != 0) return name_classes(file_at(key), dataset);
  }
}

// COCO itself keeps the images of annotations/instances_val2017.json in val2017/.
fs::path find_image_folder(const fs::path& json, const std::vector<CocoImage>& images) {
  const fs::path here = json.parent_path();
  const fs::path above = folder_above(here);
  const std::string stem = json.stem().string();
  const std::string split = stem.substr(stem.rfind('_') + 1);
  for (const fs::path& folder :
       {here, here / split, here / "images" / split, here / "images", here / "data", above / split,
        above / "images" / split, above / "images", above}) {
    const auto is_in_folder = [&](const CocoImage& image) {
      return is_there(folder / portable_path(image.file_name));
    };
    if (std::any_of(images.begin(), images.end(), is_in_folder)) return folder;
  }
  throw Error({json.string()},
              text("none of its images, such as ", images.front().file_name,
                   ", is beside it, or in images/ or ", split, "/ beside it or its folder"));
}

void read_annotations(Dataset& dataset) {
  Coco coco = read_coco(dataset.path);
  const fs::path folder = find_image_folder(dataset.path, coco.images);
  dataset.format = Dataset::Format::kCoco;
  dataset.classes = std::move(coco.categories);
  dataset.classes_file = dataset.path;
  for (auto& [file_name, size, truths] : coco.images) {
    const Input image{(folder / portable_path(file_name)).string(), file_name};
    dataset.samples.push_back({image, std::move(truths), size});
  }
}

}  // namespace

void Dataset::require_classes_below(std::size_t count, const std::string& owner) const {
  if (highest_class < static_cast<int>(count)) return;
  const char* guess =
      highest_class == static_cast<int>(count)
          ? "the labels seem to be 1-based, but must count from 0; see tools/convert-labels"
          : "the labels seem to be for other classes";
  throw Error(highest_class_place, text("class ", highest_class, " is past the classes of ", owner,
                                        ", 0 to ", count - 1, "; ", guess));
}

Dataset read_detection_dataset(const fs::path& path) {
  Dataset dataset;
  dataset.path = path;
  const std::string extension = lowercase(path.extension().string());
  if (is_folder(path) || extension == ".txt") {
    read_label_folder(dataset);
  } else if (extension == ".data") {
    read_data(dataset);
  } else if (extension == ".json") {
    read_annotations(dataset);
  } else {
    open_file(path);  // Says so if it is missing.
    throw Error({path.string()},
                "is not a folder, a .txt list, a .data file or a COCO .json; tools/convert-labels "
                "converts CSV and Pascal VOC XML");
  }
  const auto is_labelled = [](const Sample& sample) { return !sample.truths.empty(); };
  if (std::none_of(dataset.samples.begin(), dataset.samples.end(), is_labelled)) {
    throw Error({path.string()}, "has no labels: every label file is empty");
  }
  return dataset;
}

Dataset read_class_folders(const fs::path& path) {
  const std::string layout = "a classifier's dataset is a folder with a folder for each class";
  if (!is_folder(path)) throw Error({path.string()}, "is not a folder; " + layout);
  Dataset dataset;
  dataset.format = Dataset::Format::kClassFolders;
  dataset.path = dataset.classes_file = path;
  for (const Input& image : images_of(path)) {  // They come folder by folder.
    const fs::path below = fs::path(image.path).lexically_relative(path);
    const std::string folder = below.begin()->string();
    if (!is_folder(path / folder)) throw Error({image.path}, "has no class; " + layout);
    if (dataset.classes.empty() || dataset.classes.back() != folder) {
      dataset.classes.push_back(folder);
    }
    dataset.samples.push_back({image, {{static_cast<int>(dataset.classes.size()) - 1}}});
  }
  return dataset;
}

}  // namespace yolo
