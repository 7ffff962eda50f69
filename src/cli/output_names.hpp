#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_set>
#include <vector>

#include "cli/input_index.hpp"
#include "image/inputs.hpp"

namespace yolo::cli {

/// The same for all paths to one file, even on a memory card, where letter case does not count.
std::string file_identity(const std::filesystem::path& path);

/// An input's name without its extension; for a frame, "stdin-000001" and so on.
std::string stem_of(const Input& input);

/// A picture below a folder for each input, named after it. A name that is taken gets "-2", "-3"
/// and so on: by an input, by another output, or by any file without a `Stamp`.
class OutputNames {
 public:
  /// Makes the folder. `extension` is ".jpg" or ".png".
  OutputNames(const InputList& inputs, std::filesystem::path folder, std::string extension);

  /// Makes the folders above it too. Any thread may ask.
  std::filesystem::path operator()(const Input& input) const;

  /// The same, relative to the folder and without the extension.
  std::string stem(const Input& input) const;

  /// Whether it is no input, and no one else's file.
  bool may_write(const std::filesystem::path& path) const;

 private:
  std::filesystem::path path_of(const std::string& stem) const;
  /// The next number after `number` that gives a name which is free.
  int next_free(const std::string& stem, int number) const;

  std::filesystem::path folder_;
  std::string extension_;
  InputIndex inputs_;
  std::unordered_set<std::uint64_t> taken_;  // Not by frames, which are endless and all differ.
  std::vector<int> numbers_;
};

}  // namespace yolo::cli
