#pragma once

#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "yolo/tensor.hpp"

namespace yolo {

/// "WxHxC", as Darknet prints shapes.
std::ostream& operator<<(std::ostream& stream, const Shape& shape);

/// Joins the printed forms of its arguments.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

std::string lowercase(std::string_view word);
std::string_view trim(std::string_view word);
std::vector<std::string_view> split(std::string_view list, char separator);

std::string_view without_bom(std::string_view content);

/// A comment starts a line or follows a blank, so that a path may have a # in it.
std::string_view without_comment(std::string_view line);

/// Trimmed lines, whichever line ends the text has, without a BOM or blank lines at the end.
std::vector<std::string> split_lines(std::string_view content);

}  // namespace yolo
