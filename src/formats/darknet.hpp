// Darknet's .cfg and .weights as a graph.
#pragma once

#include <filesystem>
#include <istream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/cfg.hpp"
#include "graph/graph.hpp"

namespace yolo {

/// How a layer's parameters lie in a .weights file.
struct Storage {
  enum class Weighting { kNone, kPerInput, kPerChannel };
  enum class Normalization { kNone, kRelu, kSoftmax };

  bool normalized = false;                   ///< They come with batch normalisation...
  bool lacks_scales = false;                 ///< ...whose scales, means and variances are left out.
  bool flipped = false;                      ///< The filter is the fastest axis.
  bool absent = false;                       ///< The file has none of them.
  std::optional<int> shared = std::nullopt;  ///< The layer whose parameters these are.
  // A shortcut's.
  Weighting weighting = Weighting::kNone;
  Normalization normalization = Normalization::kNone;
};

/// The network was trained on `(pixel - mean) * scale`, for pixels from 0 to 255.
struct InputScaling {
  float mean;
  float scale;
};

struct DarknetNetwork {
  Graph graph;
  std::vector<Storage> storage = {};                         ///< By layer.
  std::optional<InputScaling> input_scaling = std::nullopt;  ///< It is folded into the weights.
  std::vector<std::string> warnings = {};

  /// The floats that a .weights file holds for a layer.
  std::size_t parameter_count(int layer) const;
};

/// By layer.
using ClassTrees = std::map<int, ClassTree>;

/// The layers and their shapes, without weights. `size` overrides the cfg's width and height. A
/// tree that is not among `trees` is read from the file that its section names.
DarknetNetwork build_network(const Cfg& cfg, std::optional<Size> size = std::nullopt,
                             ClassTrees trees = {});

/// What a section means after the layers of `graph`. It adds any tree that it reads to `trees`.
Layer read_layer(const Section& section, const Graph& graph, ClassTrees& trees);
Storage read_storage(const Section& section, const Layer& layer, const Graph& graph);

/// Reads the lines of `name parent` in the file that a section's `tree` names.
ClassTree read_tree(const Section& section);
bool is_valid_tree(const ClassTree& tree);

/// Fills in the weights, with batch normalisation folded into them. `file` is for messages.
void read_weights(DarknetNetwork& network, std::istream& stream, const std::string& file);

/// Fills in seeded weights that keep activations near 1, for timing and tests.
void randomize_weights(Graph& graph, unsigned seed);

}  // namespace yolo
