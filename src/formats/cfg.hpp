// The syntax of a Darknet cfg: sections of `key=value` lines.
#pragma once

#include <climits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "yolo/error.hpp"

namespace yolo {

/// One section. Names and keys are in lower case. Its errors name the line of the key at fault.
class Section {
 public:
  Section(std::string name, Place place) : name_(std::move(name)), place_(std::move(place)) {}

  const std::string& name() const { return name_; }
  const Place& place() const { return place_; }

  /// Keeps a key's first value, as Darknet does; returns false for a later one.
  bool set(const std::string& key, const std::string& value, int line);

  bool has(const std::string& key) const { return entries_.count(key) != 0; }
  std::string word(const std::string& key, const std::string& fallback) const;
  /// In the case that it was typed, as a path needs. The key must be there.
  const std::string& verbatim(const std::string& key) const { return entries_.at(key).value; }
  bool flag(const std::string& key) const { return integer(key, 0, INT_MIN, INT_MAX) != 0; }
  int integer(const std::string& key, int fallback, int lowest, int highest) const;
  float real(const std::string& key, float fallback) const;
  std::vector<int> integers(const std::string& key, int lowest, int highest) const;
  std::vector<float> reals(const std::string& key) const;

  Error error(const std::string& key, const std::string& cause) const;

 private:
  struct Entry {
    std::string value;
    int line;
  };

  std::vector<double> numbers(const std::string& key) const;
  int within(const std::string& key, double number, int lowest, int highest) const;

  std::string name_;
  Place place_;
  std::map<std::string, Entry> entries_;
};

struct Cfg {
  std::vector<Section> sections;  ///< The network's own, then one for each layer.
  std::vector<std::string> warnings;
};

Cfg parse_cfg(const std::vector<std::string>& lines, const std::string& file);

}  // namespace yolo
