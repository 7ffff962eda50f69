#include "cli/stamp.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "image/container.hpp"
#include "image/encode.hpp"
#include "image/image_limits.hpp"
#include "image/png.hpp"

namespace yolo::cli {
namespace {

constexpr std::string_view kStampStart = "yolo.cpp:";

std::string checksum_of(std::string_view bytes) { return text(std::hex, crc32(bytes)); }

bool is_png(std::string_view file) { return container_of(file) == Container::kPng; }

// Right after the library's own mark, which in a PNG ends with a checksum.
std::size_t stamp_offset(std::string_view file) {
  return is_png(file) ? kPngMarkOffset + kPngMark.size() + 4 : kJpegMarkOffset + kJpegMark.size();
}

struct StampWords {
  std::string kind;
  std::string source;
  std::string content;  // The checksum of the file without its stamp.

  // As a comment in the format of `file`.
  std::string comment_for(std::string_view file) const {
    const std::string words = text(kStampStart, kind, ':', source, ':', content, ':');
    if (!is_png(file)) return text("\xFF\xFE", '\0', static_cast<char>(words.size() + 2), words);
    std::string chunk;
    append_png_chunk(chunk, text("tEXtComment", '\0', words));
    return chunk;
  }
};

std::optional<StampWords> read_stamp(std::string_view file) {
  const std::string_view start = file.substr(0, kStartBytes);
  const std::size_t at = start.find(kStampStart);
  if (at == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> words = split(start.substr(at), ':');
  if (words.size() < 4) return std::nullopt;
  return StampWords{std::string(words[1]), std::string(words[2]), std::string(words[3])};
}

bool is_unchanged(std::string file, const StampWords& stamp) {
  const std::size_t at = std::min(stamp_offset(file), file.size());
  return checksum_of(file.erase(at, stamp.comment_for(file).size())) == stamp.content;
}

}  // namespace

Stamp::Stamp(std::string kind, const Input& source)
    : kind_(std::move(kind)), source_(checksum_of(source.bytes.value())) {}

bool Stamp::is_on(const std::filesystem::path& path) {
  return read_stamp(read_start(path, kStartBytes)).has_value();
}

void Stamp::check(const std::filesystem::path& path) const {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return;
  const auto refusal = [&](const char* reason) {
    return Error({path.string()},
                 text("exists, and is kept: ", reason, "; remove it, or save in another folder"));
  };
  std::string file = read_file(path, kMaxImageFileBytes);
  const std::optional<StampWords> stamp = read_stamp(file);
  if (!stamp || stamp->kind != kind_) throw refusal("it is another kind of result");
  if (stamp->source != source_) throw refusal("it was made from another picture");
  if (!is_unchanged(std::move(file), *stamp)) throw refusal("it has been edited");
}

void Stamp::save(const Image& picture, const std::filesystem::path& path) const {
  check(path);
  std::string file = encode_image(picture, path);
  const StampWords stamp{kind_, source_, checksum_of(file)};
  write_file(path, file.insert(stamp_offset(file), stamp.comment_for(file)));
}

}  // namespace yolo::cli
