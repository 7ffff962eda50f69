#include "base/text.hpp"

#include <algorithm>

namespace yolo {

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << shape.width << 'x' << shape.height << 'x' << shape.channels;
}

std::string lowercase(std::string_view word) {
  std::string result(word);
  for (char& letter : result) letter = std::tolower(letter, std::locale::classic());
  return result;
}

std::string_view trim(std::string_view word) {
  constexpr std::string_view kBlanks = " \t\r\n";
  word.remove_prefix(std::min(word.find_first_not_of(kBlanks), word.size()));
  return word.substr(0, word.find_last_not_of(kBlanks) + 1);
}

std::string_view without_bom(std::string_view content) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  return content.substr(content.substr(0, kBom.size()) == kBom ? kBom.size() : 0);
}

std::string_view without_comment(std::string_view line) {
  if (line.find_first_of("#;") == 0) return {};
  return trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

std::vector<std::string_view> split(std::string_view list, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::size_t end = std::min(list.find(separator, begin), list.size());
    parts.push_back(list.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

std::vector<std::string> split_lines(std::string_view content) {
  content = without_bom(content);
  const char line_end = content.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::vector<std::string> lines;
  for (const std::string_view line : split(content, line_end)) lines.emplace_back(trim(line));
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

}  // namespace yolo
