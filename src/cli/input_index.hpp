#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "image/inputs.hpp"

namespace yolo::cli {

/// FNV-1a. Its 64 bits stand for a name, of which a large job has too many to keep.
inline std::uint64_t fingerprint(std::string_view name) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : name) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100000001B3;
  return hash;
}

/// Finds inputs by a key that is made from each. One whose key is empty is left out.
class InputIndex {
 public:
  template <class KeyOf>
  InputIndex(const InputList& inputs, const KeyOf& key_of) {
    entries_.reserve(inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (const std::string key = key_of(inputs[index]); !key.empty())
        entries_.emplace_back(fingerprint(key), index);
    }
    std::sort(entries_.begin(), entries_.end());
  }

  /// The first input with this key that is wanted. Those after it must be wanted too.
  template <class Wanted>
  std::optional<std::size_t> find(std::string_view key, const Wanted& wanted) const {
    const std::uint64_t hash = fingerprint(key);
    const auto found = std::partition_point(entries_.begin(), entries_.end(), [&](Entry entry) {
      return entry.first < hash || (entry.first == hash && !wanted(entry.second));
    });
    if (found == entries_.end() || found->first != hash) return std::nullopt;
    return found->second;
  }

  std::optional<std::size_t> find(std::string_view key) const {
    return find(key, [](std::size_t /*index*/) { return true; });
  }

  /// Pairs of an input and the next with the same key.
  std::vector<std::pair<std::size_t, std::size_t>> repeats() const {
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (std::size_t at = 1; at < entries_.size(); ++at) {
      if (entries_[at - 1].first == entries_[at].first)
        pairs.emplace_back(entries_[at - 1].second, entries_[at].second);
    }
    return pairs;
  }

 private:
  using Entry = std::pair<std::uint64_t, std::size_t>;
  std::vector<Entry> entries_;
};

}  // namespace yolo::cli
