// Where each tensor lies in a session's one block of memory.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "runtime/fusion.hpp"

namespace yolo {

/// A view, relative to the start of the arena; or for a ring, of a thread's rings.
struct Slot {
  std::size_t offset;
  Shape shape;
  std::ptrdiff_t pitch;
  int value_bytes;
  int ring = 0;  ///< Its rows, if it is one.

  View in(std::byte* arena) const {
    return {arena + offset, shape.channels, shape.height, shape.width, pitch, ring - 1};
  }
  Slot channels(int first, int count) const {
    return {offset + std::size_t{1} * first * value_bytes,
            {count, shape.height, shape.width},
            pitch,
            value_bytes};
  }
};

/// Makes routes cost nothing where it can: a layer writes straight into the concatenation that
/// will hold it, and a group is read where it lies. Tensors share memory if their lives do not
/// overlap. The network's input has no gaps between pixels, and is never overwritten.
class Layout {
 public:
  /// `lanes` is the vector length that pixels should be aligned to.
  Layout(const Graph& graph, const std::vector<Node>& nodes, const std::vector<int>& outputs,
         int lanes);

  Slot slot(int tensor) const;
  /// The input or an output in floats: for an integer tensor, the place of a copy.
  Slot floats(int tensor) const;
  std::size_t arena_bytes() const { return arena_bytes_; }
  std::size_t ring_bytes() const { return ring_bytes_; }  ///< For each thread.

 private:
  struct Nest {
    int parent;
    int channel;
  };
  struct Buffer {
    int first_use;
    int last_use;
    std::ptrdiff_t pitch = 0;
    std::size_t bytes = 0;
    std::size_t offset = 0;
  };

  Nest root_of(int tensor) const;
  void nest(const Node& node);
  void use(int tensor, int time);
  void add_copy(int tensor, int end);
  void place_buffers();

  const Graph& graph_;
  std::map<int, Nest> nests_;      // Tensors that are channels of another.
  std::map<int, Buffer> buffers_;  // All the others.
  std::map<int, Buffer> copies_;   // In floats.
  std::map<int, Slot> rings_;
  std::size_t arena_bytes_ = 0;
  std::size_t ring_bytes_ = 0;
};

}  // namespace yolo
