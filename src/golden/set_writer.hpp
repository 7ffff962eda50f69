#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/quantized.hpp"
#include "golden/draft.hpp"
#include "golden/runner.hpp"

namespace yolo {

/// Throws unless the options name a format, a layout and a word. `file` may supply the format.
Encoding encoding_of(const MemoryOptions& options, const std::filesystem::path& file);

/// What GoldenWriter does. The model, which may be a float one, and its runner must outlive it.
class SetWriter {
 public:
  SetWriter(const QuantizedModel& model, LayerRunner& runner, const std::filesystem::path& folder,
            const GoldenOptions& options);

  std::filesystem::path add(const std::string& name, LayerTensors supplied);
  void finish();

 private:
  struct Parameters {
    GoldenEntry weights;
    GoldenEntry biases;
  };

  GoldenEntry write(const std::filesystem::path& subfolder, const std::string& stem, Array array,
                    Encoding encoding) const;
  void write_shared();
  bool has_constants() const;
  void write_constants(const Draft::Sink& sink) const;
  void write_parameters(int layer, Parameters& parameters) const;
  void write_manifest(const std::filesystem::path& subfolder, const Manifest& manifest);
  std::string name_subfolder(const std::string& name);

  const QuantizedModel& model_;
  const Graph& graph_;
  LayerRunner& runner_;
  GoldenOptions options_;
  int last_;
  Encoding tensors_;
  Encoding weights_;
  Draft draft_;

  std::map<int, Parameters> parameters_;
  std::optional<GoldenFile> model_file_;
  Manifest top_;
  std::map<std::string, int> uses_;  // Of each subfolder's name, in lower case.
  std::vector<std::filesystem::path> written_;
};

}  // namespace yolo
