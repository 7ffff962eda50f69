#include "cli/table.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "base/text.hpp"
#include "cli/output.hpp"

namespace yolo::cli {
namespace {

// In characters, not in UTF-8's bytes.
std::size_t width_of(const std::string& cell) {
  return std::count_if(cell.begin(), cell.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string align(const std::vector<Row>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string table;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths[column] - width_of(row[column]), ' ');
      line += column == 0 ? "" : "  ";
      line += column < text_columns ? row[column] + gap : gap + row[column];
    }
    table += &row == &rows.front() ? "" : "\n";
    table += line.erase(line.find_last_not_of(' ') + 1);
  }
  return table;
}

std::string csv_field(const std::string& words) {
  const std::size_t first = words.find_first_not_of(" \t\r\n");
  const bool formula = first < words.size() && words.find_first_of("=+-@") == first;
  std::string quoted = formula && words != "-" ? "\"'" : "\"";
  for (const char letter : valid_utf8(words)) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string with_decimals(double value, int decimals) {
  return text(std::fixed, std::setprecision(decimals), value);
}

std::string with_digits(double value, int digits) {
  const int whole = value == 0 ? 1 : static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1;
  return with_decimals(value, std::clamp(digits - whole, 0, 9));
}

}  // namespace yolo::cli
