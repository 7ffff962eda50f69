// Which columns of a meter's log hold its times and its power.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "measure/log_cells.hpp"

namespace yolo {

struct LogColumn {
  std::size_t index;
  std::string heading;
  std::optional<LogUnit> unit;  ///< The heading's. A cell may have its own.

  const std::string& in(const CsvRow& row) const;
};

struct LogLayout {
  std::size_t header;  ///< Its row; or without one, the first row of readings.
  std::size_t first_row;
  std::size_t width;
  LogColumn time;
  std::optional<LogColumn> date;
  /// For each rail, what multiplies to watts: its power, or its voltage, its current and any
  /// power factor.
  std::vector<std::vector<LogColumn>> rails;
};

/// Passes over a title. Without a header, there must be just two columns: time and power.
std::optional<LogLayout> find_log_layout(const std::vector<CsvRow>& rows);

}  // namespace yolo
