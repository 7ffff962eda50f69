// The arrays of a golden set, as files.
#pragma once

#include <filesystem>
#include <string>

#include "golden/draft.hpp"

namespace yolo {

/// "input", or "layer_003".
std::string tensor_stem(int tensor);

/// The array is in CHW or OIHW order. In a C header, its name has the prefix.
GoldenEntry write_entry(const Draft& draft, const std::filesystem::path& subfolder,
                        const std::string& stem, Array array, Encoding encoding,
                        const std::string& c_prefix = {});

}  // namespace yolo
