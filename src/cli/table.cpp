#include "cli/table.hpp"

#include <algorithm>
#include <iomanip>

#include "base/text.hpp"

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

std::string with_decimals(double value, int decimals) {
  return text(std::fixed, std::setprecision(decimals), value);
}

}  // namespace yolo::cli
