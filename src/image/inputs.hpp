#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "yolo/image.hpp"

namespace yolo {

/// One picture to process.
struct Input {
  std::string path;        ///< As it is printed.
  std::string name;        ///< Its path below the folder that was given; or else its file name.
  std::string fault = {};  ///< Why it cannot be read, if that is known already.
  std::size_t index = 0;   ///< Its place in an `InputList`.
  std::int64_t frame = 0;  ///< From 1, in a stream of frames; 0 for any other picture.
  std::optional<std::string> bytes = {};  ///< Its content, once that has been read.

  bool is_stdin() const { return path == "-" && fault.empty(); }

  /// The folder that `name` counts from.
  std::filesystem::path top_folder() const;

  /// The file's bytes.
  std::string read() const;
  Image decode(bool gray = false) const;
};

/// What the arguments name, with folders and lists expanded, in little more memory than the paths.
/// A folder or a list that yields nothing is an input with a fault.
class InputList {
 public:
  /// A walk that comes upon one of the folders `results` passes over the pictures that an earlier
  /// run wrote there.
  explicit InputList(const std::vector<std::string>& arguments,
                     const std::vector<std::filesystem::path>& results = {});

  std::size_t size() const { return starts_.size(); }
  Input operator[](std::size_t index) const;

 private:
  std::string texts_;  // Each input's path, name and fault, with a NUL after each.
  std::vector<std::size_t> starts_;
};

/// Gives a list's inputs one by one. Binary PPMs or PGMs on standard input are a stream, and each
/// is an input as soon as it has arrived. A frame that cannot be read has a fault, and is the last.
class InputReader {
 public:
  /// Waits for the start of standard input, if the list has it. The list must outlive this.
  explicit InputReader(const InputList& list);

  bool has_frames() const { return has_frames_; }
  std::optional<Input> next();

 private:
  const InputList& list_;
  std::size_t index_ = 0;
  std::string ahead_;  // What has been read of standard input, and not yet given out.
  bool has_frames_ = false;
  std::int64_t frames_ = 0;
};

/// All of an `InputList`.
std::vector<Input> find_inputs(const std::vector<std::string>& arguments);

/// The images that a list names, whatever its extension. One that cannot be read is an input with a
/// fault.
std::vector<Input> listed_inputs(const std::filesystem::path& list);

}  // namespace yolo
