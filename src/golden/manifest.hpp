// The manifest.json of a golden set. docs/golden.md defines it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "golden/tensor_file.hpp"
#include "graph/graph.hpp"

namespace yolo {

constexpr const char* kManifestName = "manifest.json";

struct GoldenFile {
  std::string
      name;  ///< From the manifest's folder; one that several cases share starts with "../".
  std::uint32_t crc32 = 0;
};

struct GoldenEntry {
  GoldenFile file;
  ArrayShape shape;  ///< CHW or OIHW, whatever the layout.
  Encoding encoding;
};

struct GoldenLayer {
  int index = 0;
  std::string type;
  std::vector<int> inputs;  ///< Layers, or kNetworkInput.
  GoldenEntry output;
  bool supplied = false;  ///< The output was given, not computed from the inputs.
  std::optional<GoldenEntry> weights = std::nullopt;
  std::optional<GoldenEntry> biases = std::nullopt;
  std::optional<GoldenEntry> accumulators = std::nullopt;
};

struct Manifest {
  std::string scheme;
  std::string source = {};                         ///< The name of the picture or the stimulus.
  std::optional<GoldenFile> model = std::nullopt;  ///< Only a quantised model is copied.
  /// What the layers read but do not make: kNetworkInput, or layers before a range.
  std::map<int, GoldenEntry> inputs = {};
  std::vector<GoldenLayer> layers = {};  ///< In ascending order.

  /// A set of several cases has only these: subfolders with manifests, and the files they share.
  std::vector<std::string> cases = {};
  std::vector<std::string> shared = {};

  /// Null if the set does not hold it.
  const GoldenLayer* layer(int index) const;
  /// A layer's output or one of the inputs; null likewise.
  const GoldenEntry* tensor(int index) const;

  /// The name of every file that it lists.
  std::vector<std::string> files() const;
};

/// With each layer's arithmetic, if its layers are a graph's.
std::string manifest_text(const Manifest& manifest, const Graph* graph = nullptr);

/// Throws if the folder has none, or one that is damaged, foreign or of a newer version.
Manifest read_manifest(const std::filesystem::path& folder);

/// An entry's values in CHW or OIHW order. Throws if its file is not as it was written.
Array load_entry(const std::filesystem::path& folder, const GoldenEntry& entry);

/// The integer graph that made a set whose manifest has a `model`.
Graph load_graph(const std::filesystem::path& folder, const Manifest& manifest);

}  // namespace yolo
