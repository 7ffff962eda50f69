#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace yolo::cli {

using Row = std::vector<std::string>;

constexpr const char* kNoFigure = "-";

/// The first `text_columns` are aligned left, and the others right. A row may be short, or empty.
std::string align(const std::vector<Row>& rows, std::size_t text_columns = 1);

/// Text in quotes. An apostrophe keeps a spreadsheet from taking it for a formula.
std::string csv_field(const std::string& words);

std::string with_decimals(double value, int decimals);
/// With at least this many significant digits, and no exponent.
std::string with_digits(double value, int digits);

}  // namespace yolo::cli
