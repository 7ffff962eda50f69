#include "detect/decode.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/numbers.hpp"
#include "reference/reference.hpp"
#include "runtime/values.hpp"

namespace yolo {
namespace {

struct Axis {
  int cells;
  int network;
  int picture;

  // Darknet undoes the letterbox with an offset that, unlike the real one, is not truncated.
  std::pair<float, float> in_picture(double centre, double size) const {
    const double zoom = static_cast<double>(network) / picture;
    constexpr double kHuge = 1e9;  // Keeps areas finite.
    return {static_cast<float>((centre - (network - picture) / 2.0 / network) * zoom),
            static_cast<float>(std::min(size * zoom, kHuge))};
  }

  std::pair<float, float> place(const Head& head, int cell, float raw_offset, float raw_size,
                                float anchor) const {
    if (head.kind == Head::Kind::kGrid) {
      return in_picture((cell + double{raw_offset}) / cells,
                        head.squares_sizes ? raw_size * raw_size : std::max(raw_size, 0.F));
    }
    const double point = (cell + double{reference::head_offset(head, raw_offset)}) / cells;
    const double factor = head.new_coords ? 4.0 * raw_size * raw_size : portable::exp(raw_size);
    const double size = factor * anchor / (head.kind == Head::Kind::kRegion ? cells : network);
    return in_picture(head.centre_shift == 0 ? point : point + head.centre_shift * size, size);
  }
};

struct HeadReader {
  const Head& head;
  Axis across;
  Axis down;
  float threshold;
  std::vector<float>& probabilities;
  std::vector<Candidate>& candidates;

  std::optional<RelativeBox> box_of(const float* fields, const Head::Anchor& anchor,
                                    int cell) const {
    const std::ptrdiff_t step = head.coordinate_step();
    const auto [x, width] =
        across.place(head, cell % across.cells, fields[0], fields[2 * step], anchor.width);
    const auto [y, height] =
        down.place(head, cell / across.cells, fields[step], fields[3 * step], anchor.height);
    if (!std::isfinite(x + y + width + height)) return std::nullopt;
    return RelativeBox{x, y, width, height};
  }

  void add(const RelativeBox& box, int id, float score) const {
    if (score > threshold)
      candidates.push_back({box, id, score, static_cast<int>(candidates.size())});
  }

  const float* softened(const float* classes) const {
    if (!head.softmax) return classes;
    reference::softmax(head.tree, classes, probabilities.data(), head.classes, 1, 1);
    return probabilities.data();
  }

  // The last class that is more likely than not, which is the most specific.
  void add_from_tree(const RelativeBox& box) const {
    reference::multiply_down(head.tree, probabilities.data());
    for (int id = head.classes - 1; id >= 0; --id) {
      if (probabilities[id] > 0.5F) return add(box, id, probabilities[id]);
    }
  }

  float certainty(const float* fields) const {
    float doubt = 0;
    for (int field = 1; field < head.objectness(); field += 2)
      doubt += reference::head_probability(head, fields[field]);
    return 1 - doubt / 4;
  }

  void read_box(const float* fields, const Head::Anchor& anchor, int cell, float objectness) const {
    const std::optional<RelativeBox> box = box_of(fields, anchor, cell);
    if (!box) return;
    const float* classes = softened(fields + head.first_class());
    if (!head.tree.empty()) return add_from_tree(*box);
    if (head.kind == Head::Kind::kGaussian) objectness *= certainty(fields);
    const bool logistic = head.kind != Head::Kind::kRegion && !head.new_coords;
    const float class_floor = raw_floor(logistic, threshold / objectness);
    for (int id = 0; id < head.classes; ++id) {
      if (classes[id] <= class_floor) continue;
      add(*box, id,
          objectness * (logistic ? reference::head_probability(head, classes[id]) : classes[id]));
    }
  }

  void read_anchors(const View& raw) const {
    // A region's raw classes can exceed 1, and so lift a score above its objectness.
    const float least = head.kind == Head::Kind::kRegion && !head.softmax ? 0 : threshold;
    const float floor = raw_floor(!head.new_coords, least);
    const int objectness_field = head.objectness();
    const int field_count = head.fields();
    for (int cell = 0; cell < raw.height * raw.width; ++cell) {
      const auto* fields = reinterpret_cast<const float*>(raw.data + cell * raw.pitch);
      for (const Head::Anchor& anchor : head.anchors) {
        if (fields[objectness_field] > floor) {
          const float objectness = reference::head_probability(head, fields[objectness_field]);
          if (objectness > least) read_box(fields, anchor, cell, objectness);
        }
        fields += field_count;
      }
    }
  }

  void read_grid(const float* values) const {
    const int cells = head.side * head.side;
    const float* objectness = values + std::ptrdiff_t{cells} * head.classes;
    const float* fields = objectness + cells * head.anchors.size();
    for (int cell = 0; cell < cells; ++cell, values += head.classes) {
      const float* classes = softened(values);
      for (const Head::Anchor& anchor : head.anchors) {
        const std::optional<RelativeBox> box = box_of(fields, anchor, cell);
        for (int id = 0; box && id < head.classes; ++id) add(*box, id, *objectness * classes[id]);
        objectness += 1;
        fields += 4;
      }
    }
  }
};

}  // namespace

float raw_floor(bool logistic, float probability) {
  const double margin = std::min(0.999 * probability, 0.999);
  return static_cast<float>(logistic ? portable::log(margin / (1 - margin)) : margin);
}

void HeadDecoder::decode(const Head& head, const View& raw, Size network, Size picture,
                         float threshold, std::vector<Candidate>& candidates) {
  const bool grid = head.kind == Head::Kind::kGrid;
  if (head.softmax) softmax_.resize(head.classes);
  const HeadReader reader{head,
                          {grid ? head.side : raw.width, network.width, picture.width},
                          {grid ? head.side : raw.height, network.height, picture.height},
                          threshold,
                          softmax_,
                          candidates};
  if (!grid) return reader.read_anchors(raw);
  flat_.resize(Shape{raw.channels, raw.height, raw.width}.count());
  to_planes(raw, Format{}, flat_.data());
  reader.read_grid(flat_.data());
}

}  // namespace yolo
