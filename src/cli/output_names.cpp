#include "cli/output_names.hpp"

#include <iomanip>
#include <unordered_map>
#include <utility>

#include "base/folders.hpp"
#include "base/text.hpp"
#include "cli/stamp.hpp"

namespace yolo::cli {
namespace {

namespace fs = std::filesystem;

std::string numbered(const std::string& stem, int number) {
  return number == 1 ? stem : text(stem, '-', number);
}

}  // namespace

std::string file_identity(const fs::path& path) {
  std::error_code failure;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, failure), failure);
  return lowercase((failure ? path : real).string());
}

std::string stem_of(const Input& input) {
  if (input.frame > 0) return text(input.name, '-', std::setfill('0'), std::setw(6), input.frame);
  return fs::path(input.name).replace_extension().string();
}

OutputNames::OutputNames(const InputList& inputs, fs::path folder, std::string extension)
    : folder_(std::move(folder)),
      extension_(std::move(extension)),
      inputs_(inputs, [](const Input& input) { return file_identity(input.path); }),
      numbers_(inputs.size(), 1) {
  make_folder(folder_);
  std::unordered_map<std::string, int> tried;  // Many inputs of one name stay linear in time.
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Input input = inputs[index];
    if (!input.fault.empty()) continue;
    const std::string stem = stem_of(input);
    const auto before = tried.find(lowercase(stem));
    const int number = next_free(stem, before == tried.end() ? 0 : before->second);
    if (number > 1) tried[lowercase(stem)] = number;
    taken_.insert(fingerprint(file_identity(path_of(numbered(stem, number)))));
    numbers_[index] = number;
  }
}

fs::path OutputNames::operator()(const Input& input) const {
  fs::path path = path_of(stem(input));
  make_folder(path.parent_path());
  return path;
}

std::string OutputNames::stem(const Input& input) const {
  const std::string plain = stem_of(input);
  return numbered(plain, input.frame > 0 ? next_free(plain, 0) : numbers_[input.index]);
}

bool OutputNames::may_write(const fs::path& path) const {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  return (!fs::exists(status) || (!fs::is_symlink(status) && Stamp::is_on(path))) &&
         !inputs_.find(file_identity(path));
}

fs::path OutputNames::path_of(const std::string& stem) const {
  return folder_ / (stem + extension_);
}

int OutputNames::next_free(const std::string& stem, int number) const {
  for (;;) {
    const fs::path path = path_of(numbered(stem, ++number));
    if (may_write(path) && taken_.count(fingerprint(file_identity(path))) == 0) return number;
  }
}

}  // namespace yolo::cli
