#include "measure/log_columns.hpp"

#include <algorithm>
#include <map>

namespace yolo {
namespace {

using UnitKind = LogUnit::Kind;

constexpr std::size_t kMostTitleRows = 200;

bool is_datum(const std::string& cell) { return parse_log_number(cell) || parse_log_clock(cell); }

bool is_row_of_units(const CsvRow& row) {
  return std::none_of(row.cells.begin(), row.cells.end(), is_datum) &&
         std::any_of(row.cells.begin(), row.cells.end(),
                     [](const std::string& cell) { return unit_named(cell).has_value(); });
}

bool has_word(const std::vector<std::string>& words, std::initializer_list<const char*> wanted) {
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) !=
         words.end();
}

// Fills in the unit, from the heading or else from a first reading, and says what it measures.
std::optional<UnitKind> classify_column(LogColumn& column, const CsvRow& first) {
  const std::vector<std::string> words = words_of(column.heading);
  if (words.empty()) return std::nullopt;
  if (has_word(words, {"pf", "powerfactor", "cos", "cosphi", "cos\xCF\x86"}) ||
      (has_word(words, {"power", "pwr"}) && has_word(words, {"factor"}))) {
    const bool percent = column.heading.find('%') != std::string::npos;
    column.unit = {UnitKind::kPowerFactor, percent ? 0.01 : 1};
    return column.unit->kind;
  }
  column.unit = unit_named(words.back());
  if (!column.unit && words.front().size() > 3) column.unit = unit_named(words.front());
  const bool timed =
      has_word(words, {"time", "timestamp", "datetime", "elapsed", "epoch", "unixtime", "uptime"});
  if (!column.unit && (timed || parse_log_clock(column.in(first)))) return UnitKind::kSeconds;
  // A USB meter's data lines, and a shunt's own drop, are not the supply.
  if (has_word(words, {"d", "dp", "dm", "shunt"}) && column.unit &&
      column.unit->kind == UnitKind::kVolts) {
    return std::nullopt;
  }
  if (column.unit) return column.unit->kind;
  if (const auto number = parse_log_number(column.in(first)); number && number->unit)
    return number->unit->kind;
  const bool bare = words.size() == 1 || (words.size() == 2 && has_word(words, {"active", "real"}));
  if (bare && has_word(words, {"power", "pwr", "p"})) return UnitKind::kWatts;
  if (bare && has_word(words, {"t"})) return UnitKind::kSeconds;
  return std::nullopt;
}

// A setting, an extreme, or power that does no work.
bool is_no_reading(const LogColumn& column) {
  return has_word(words_of(column.heading),
                  {"limit", "cap", "tdp", "budget", "rated", "set", "setpoint", "threshold", "max",
                   "maximum", "min", "minimum", "peak", "apparent", "reactive"});
}

std::optional<LogLayout> layout_under(const std::vector<CsvRow>& rows, std::size_t header) {
  const std::vector<std::string>& headings = rows[header].cells;
  const bool has_units = header + 1 < rows.size() && is_row_of_units(rows[header + 1]);
  LogLayout layout{header, header + (has_units ? 2 : 1), headings.size(), {}, {}, {}};
  const CsvRow first = layout.first_row < rows.size() ? rows[layout.first_row] : CsvRow{};
  std::map<UnitKind, std::vector<LogColumn>> columns;
  for (std::size_t index = 0; index < headings.size(); ++index) {
    LogColumn column{index, headings[index], {}};
    if (has_units && !column.in(rows[header + 1]).empty())
      column.heading += ' ' + column.in(rows[header + 1]);
    if (const auto kind = classify_column(column, first)) {
      if (*kind == UnitKind::kSeconds || !is_no_reading(column)) columns[*kind].push_back(column);
    } else if (has_word(words_of(column.heading), {"date"})) {
      layout.date = column;
    }
  }

  const std::vector<LogColumn>& times = columns[UnitKind::kSeconds];
  for (const LogColumn& power : columns[UnitKind::kWatts]) layout.rails.push_back({power});
  const std::vector<LogColumn>& power_factors = columns[UnitKind::kPowerFactor];
  if (layout.rails.empty() && columns[UnitKind::kVolts].size() == 1 &&
      columns[UnitKind::kAmperes].size() == 1 && power_factors.size() <= 1) {
    layout.rails.push_back({columns[UnitKind::kVolts][0], columns[UnitKind::kAmperes][0]});
    if (!power_factors.empty()) layout.rails.back().push_back(power_factors[0]);
  }
  if (times.empty() || layout.rails.empty()) return std::nullopt;
  // A clock can be matched with a run, as a count of seconds cannot.
  const auto clock = std::find_if(times.begin(), times.end(), [&](const LogColumn& time) {
    return parse_log_clock(time.in(first)).has_value();
  });
  layout.time = clock == times.end() ? times.front() : *clock;
  return layout;
}

}  // namespace

const std::string& LogColumn::in(const CsvRow& row) const {
  static const std::string kEmpty;
  return index < row.cells.size() ? row.cells[index] : kEmpty;
}

std::optional<LogLayout> find_log_layout(const std::vector<CsvRow>& rows) {
  const std::size_t searched = std::min(rows.size(), kMostTitleRows);
  for (std::size_t index = 0; index < searched; ++index) {
    const std::vector<std::string>& cells = rows[index].cells;
    if (std::any_of(cells.begin(), cells.end(), is_datum)) continue;
    if (auto layout = layout_under(rows, index)) return layout;
  }
  // A header that is not understood is never passed over: it may say that this is not power.
  for (std::size_t index = 0; index < searched; ++index) {
    const std::vector<std::string>& cells = rows[index].cells;
    if (cells.size() == 1 && cells[0].find('#') == 0) continue;
    if (cells.size() != 2 || !is_datum(cells[0]) || !parse_log_number(cells[1])) break;
    return LogLayout{index, index, 2, {0, "time", {}}, {}, {{{1, "power", {}}}}};
  }
  return std::nullopt;
}

}  // namespace yolo
