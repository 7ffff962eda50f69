#include "base/files.hpp"

#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

constexpr std::size_t kMaxTextBytes = std::size_t{1} << 30;

Error too_large(const std::string& name, std::size_t limit) {
  return {{name}, text("is larger than the limit of ", limit >> 20, " MiB")};
}

std::error_code write_in_place(const std::filesystem::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file.write(content.data(), static_cast<std::streamsize>(content.size()));
  file.close();
  return file ? std::error_code() : last_error();
}

}  // namespace

std::error_code last_error() { return {errno, std::generic_category()}; }

std::ifstream open_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error({path.string()}, "cannot be opened: " + last_error().message());
  if (std::filesystem::is_directory(path)) throw Error({path.string()}, "is a folder, not a file");
  return file;
}

std::string read_stream(std::istream& stream, const std::string& name, std::size_t limit,
                        std::uintmax_t expected) {
  if (expected > limit) throw too_large(name, limit);
  std::string content;
  content.reserve(expected);
  std::array<char, 1 << 16> chunk{};
  while (stream.read(chunk.data(), chunk.size()).gcount() > 0) {
    content.append(chunk.data(), stream.gcount());
    if (content.size() > limit) throw too_large(name, limit);
  }
  if (stream.bad()) throw Error({name}, "cannot be read: " + last_error().message());
  return content;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  std::ifstream file = open_file(path);
  const bool regular = std::filesystem::is_regular_file(path);
  return read_stream(file, path.string(), limit, regular ? std::filesystem::file_size(path) : 0);
}

std::string read_start(const std::filesystem::path& path, std::size_t count) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  std::string start(count, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), static_cast<std::streamsize>(count)).gcount());
  return start;
}

void refuse_failed_download(std::string_view start, const std::string& name) {
  const std::string words = lowercase(trim(without_bom(start.substr(0, kStartBytes))));
  const auto starts_with = [&](const char* opening) { return words.rfind(opening, 0) == 0; };
  if (starts_with("<!doctype html") || starts_with("<html") || starts_with("<head>"))
    throw Error({name}, "is a saved web page, not the file itself; use the page's download link");
  if (starts_with("version https://git-lfs"))
    throw Error({name}, "is a Git LFS pointer, not the file itself; run git lfs pull");
}

void require_text(std::string_view bytes, const std::string& name) {
  if (bytes.find('\0') != std::string_view::npos)
    throw Error({name}, "is not UTF-8 text: it is a binary file, or was saved as UTF-16");
  refuse_failed_download(bytes, name);
}

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  // Before a large file of the wrong kind is read.
  require_text(read_start(path, kStartBytes), path.string());
  const std::string content = read_file(path, kMaxTextBytes);
  require_text(content, path.string());
  return split_lines(content);
}

void fail_to_write(const std::filesystem::path& path, std::error_code reason,
                   const std::string& what) {
  const std::string cause = what + ": " + reason.message();
  if (reason.value() == ENOSPC || reason.value() == EDQUOT || reason.value() == EFBIG)
    throw DiskFull({path.string()}, cause);
  throw Error({path.string()}, cause);
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::error_code failure;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_other(status)) {
    failure = write_in_place(path, content);
  } else {
    // A link stays one: /dev/stdout is a link to whatever file the shell opened.
    const fs::path real = fs::exists(status) ? fs::canonical(path, ignored) : fs::path();
    const fs::path& target = real.empty() ? path : real;
    const fs::path draft = target.parent_path() / text('.', std::random_device()(), ".tmp");
    failure = write_in_place(draft, content);
    if (!failure) fs::rename(draft, target, failure);
    if (failure) fs::remove(draft, ignored);
  }
  if (failure) fail_to_write(path, failure);
}

}  // namespace yolo
