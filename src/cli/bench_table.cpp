// Back ends side by side.
#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "base/text.hpp"
#include "cli/bench_output.hpp"
#include "cli/table.hpp"

namespace yolo::cli {
namespace {

struct BenchColumn {
  const char* heading;  // Empty if only CSV has it.
  const char* pointer;  // Into a report. Its last part is the heading in CSV.
  int digits = 0;
  double scale = 1;
};

constexpr std::size_t kNamingColumns = 3;
constexpr std::array<BenchColumn, 16> kBenchColumns = {{
    {"back end", "/model"},
    {"scheme", "/scheme"},
    {"isa", "/isa"},
    {"threads", "/threads"},
    {"", "/frames"},
    {"frames/s", "/frames_per_second", 3},
    {"p50 ms", "/frame_ms", 3},
    {"p90 ms", "/frame_p90_ms", 3},
    {"p99 ms", "/frame_p99_ms", 3},
    {"network ms", "/forward_ms", 3},
    {"memory MB", "/memory_bytes", 3, 1e-6},
    {"", "/energy/total/rail"},
    {"W", "/energy/total/watts", 3},
    {"J/frame", "/energy/total/joules_per_frame", 3},
    {"above idle", "/energy/total/joules_above_idle", 3},
    {"mAP50 %", "/map50", 3, 100},
}};

std::string bench_cell(const Json& report, const BenchColumn& column, bool csv) {
  const Json::json_pointer pointer(column.pointer);
  if (!report.contains(pointer)) return csv ? "" : kNoFigure;
  const Json& value = report[pointer];
  if (value.is_string())
    return csv ? csv_field(value.get<std::string>()) : value.get<std::string>();
  return csv || column.digits == 0 ? value.dump()
                                   : with_digits(value.get<double>() * column.scale, column.digits);
}

std::string markdown_text(const std::string& words) {
  std::string escaped;
  for (const char letter : valid_utf8(words)) {
    if (std::string_view("\\`*_[]<>|&~$").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  return escaped;
}

std::string markdown_table(const std::vector<Row>& rows) {
  std::string table;
  for (const Row& row : rows) {
    table += table.empty() ? "|" : "\n|";
    for (const std::string& cell : row) table += ' ' + markdown_text(cell) + " |";
    if (&row != &rows.front()) continue;
    table += "\n|";
    for (std::size_t column = 0; column < row.size(); ++column)
      table += column < kNamingColumns ? "---|" : "---:|";
  }
  return table;
}

std::string csv_table(const std::vector<Row>& rows) {
  std::string table;
  for (const Row& row : rows) {
    if (!table.empty()) table += '\n';
    for (const std::string& cell : row) table += (&cell == &row.front() ? "" : ",") + cell;
  }
  return table;
}

std::string method_note(const std::vector<Json>& reports) {
  const Json& first = reports.front();
  std::string note =
      first.contains("images")
          ? "A frame is decoding, resizing, the network and its results, one at a time."
          : "A frame is the network alone.";
  std::set<std::string> sources;
  for (const Json& report : reports) {
    if (!report.contains("energy") || !report["energy"].contains("total")) continue;
    const Json& energy = report["energy"];
    sources.insert(text(" Power is ", energy["total"]["rail"].get<std::string>(), ", from ",
                        energy["source"].get<std::string>(), '.'));
  }
  for (const std::string& source : sources) note += source;
  return note;
}

}  // namespace

std::string compare_back_ends(const std::vector<Json>& reports, TableFormat format) {
  const bool csv = format == TableFormat::kCsv;
  std::vector<Row> rows(reports.size() + 1);
  for (const BenchColumn& column : kBenchColumns) {
    if (!csv && *column.heading == '\0') continue;
    rows.front().push_back(csv ? Json::json_pointer(column.pointer).back() : column.heading);
    for (std::size_t index = 0; index < reports.size(); ++index)
      rows[index + 1].push_back(bench_cell(reports[index], column, csv));
  }
  if (csv) return csv_table(rows);
  return format == TableFormat::kText
             ? align(rows, kNamingColumns) + "\n\n" + method_note(reports)
             : markdown_table(rows) + "\n\n" + markdown_text(method_note(reports));
}

}  // namespace yolo::cli
