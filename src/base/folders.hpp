#pragma once

#include <filesystem>
#include <system_error>

#include "base/files.hpp"

namespace yolo {

/// With the folders above it, unless it exists.
inline void make_folder(const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) fail_to_write(folder, failure, "cannot be made a folder");
}

}  // namespace yolo
