#pragma once

#include <filesystem>
#include <string>

#include "image/inputs.hpp"
#include "yolo/image.hpp"

namespace yolo::cli {

/// A comment in a saved picture, by which a later run knows whether it may replace it. It has the
/// kind of result, and checksums of the source and of the picture. Pictures get shared, so it has
/// no path.
class Stamp {
 public:
  /// `kind` is a word for what makes the picture, whatever its options. The source must have its
  /// `bytes`, as in a `Batch`.
  Stamp(std::string kind, const Input& source);

  static bool is_on(const std::filesystem::path& path);

  /// Throws if the file exists, unless it has this stamp and has not been changed since.
  void check(const std::filesystem::path& path) const;

  /// Checks, and writes a PNG or a JPEG.
  void save(const Image& picture, const std::filesystem::path& path) const;

 private:
  std::string kind_;
  std::string source_;
};

}  // namespace yolo::cli
