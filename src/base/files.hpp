#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "yolo/error.hpp"

namespace yolo {

/// Why the latest call to the system failed.
std::error_code last_error();

/// Opens a file to read its bytes, or says why it cannot be.
std::ifstream open_file(const std::filesystem::path& path);

/// All that is left of `stream`, which must be at most `limit` bytes. `name` is for messages.
std::string read_stream(std::istream& stream, const std::string& name, std::size_t limit,
                        std::uintmax_t expected = 0);
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// Up to `count` bytes; none if it is not a regular file that can be read.
std::string read_start(const std::filesystem::path& path, std::size_t count);

/// Enough of a file to tell a failed download, or a binary file, by.
constexpr std::size_t kStartBytes = 1024;

/// Throws if a file that starts so is what a download leaves in place of the real one.
void refuse_failed_download(std::string_view start, const std::string& name);

/// Throws if these bytes of the file `name` are binary, UTF-16 or a failed download.
void require_text(std::string_view bytes, const std::string& name);

/// A text file's lines, as `split_lines` gives them.
std::vector<std::string> read_lines(const std::filesystem::path& path);

/// No fault of one input: the next would fail too.
class DiskFull : public Error {
 public:
  using Error::Error;
};

/// Throws "PATH: WHAT: REASON", as a `DiskFull` if it is one.
[[noreturn]] void fail_to_write(const std::filesystem::path& path, std::error_code reason,
                                const std::string& what = "cannot be written");

/// Writes the whole file or leaves what was there. A device or a pipe is written to, not replaced.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace yolo
