// From the readings of power rails to watts and joules.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace yolo {

struct Reading {
  double seconds;
  double value;
};

struct Period {
  double from;
  double to;

  double seconds() const { return to - from; }
};

struct Rail {
  std::string name;
  /// The rails whose power includes this one's, as far as is known.
  std::vector<std::string> within = {};
  /// Rails with the same word here, if any, may be added up to stand for the machine.
  std::string whole = {};
  bool counts_joules = false;          ///< Its readings are joules so far, and not watts.
  std::vector<Reading> readings = {};  ///< Each later than the one before.
  std::string fault = {};              ///< Why it has no readings to trust.
};

/// Simpson's rule for uneven steps, from the first reading to the last.
double integrate(const std::vector<Reading>& readings);

/// From the readings within the period alone. Throws if they are too few to stand for it.
double mean_watts(const Rail& rail, Period period);

/// The rails that `names` mean, by index. Throws for a name that is unknown, or within another.
std::vector<std::size_t> choose_rails(const std::vector<Rail>& rails,
                                      const std::vector<std::string>& names);

struct Power {
  std::string rail;
  double watts = 0;
  std::optional<double> idle_watts = {};
};

struct PowerReport {
  std::vector<Power> rails;
  std::optional<Power> total;      ///< Its `rail` names those that it adds.
  std::vector<std::string> notes;  ///< Why a rail, or the total, is missing.
};

/// The total adds the `chosen` rails; or else, of the wholes that are complete, the largest, which
/// holds the others. Throws if no rail could be measured.
PowerReport report_power(const std::vector<Rail>& rails, std::optional<Period> idle, Period running,
                         const std::vector<std::string>& chosen);

}  // namespace yolo
