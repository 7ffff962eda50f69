// From a picture to its faces: windows of a pyramid are proposed, refined, and then confirmed.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "detect/face_nets.hpp"
#include "detect/suppress.hpp"
#include "image/octaves.hpp"
#include "yolo/faces.hpp"

namespace yolo {

/// Its threads take whole tiles and batches. The networks must outlive it.
class Cascade {
 public:
  Cascade(const FaceNets& nets, int threads);

  /// The next call reuses the result.
  const std::vector<Face>& detect(const ImageView& image, const FaceOptions& options);
  const FaceWork& work() const { return work_; }

  /// Up to `most` of a stage's inputs for the latest picture, which must still exist.
  std::vector<Tensor> inputs(int stage, std::size_t most);

 private:
  // A box that a network took for a face, with what it said.
  struct Finding {
    Box box;
    float score;
    int level;
    std::array<float, 4> shifts;
    std::array<float, 10> landmarks;
  };
  struct Tile {
    int level;
    Range columns;  // Of windows.
    Range rows;
  };
  struct Worker {
    explicit Worker(const FaceNets& nets);

    Resizer resizer;
    ProposalNet::Runner proposal;
    std::array<CropNet::Runner, 2> later;
  };

  void plan_tiles(const FaceOptions& options);
  Sampling window_at(int level, int column, int row) const;
  void scan(const Tile& tile, float threshold, Worker& worker, std::vector<Finding>& found) const;
  void propose(float threshold);
  void judge(int stage, float threshold);
  template <class Find>
  void collect(int tasks, const Find& find);
  void thin(const Suppression& rule);
  void correct();
  void pass_to(int stage);
  Tensor tensor_of(const Sampling& where, Size size);

  const FaceNets& nets_;
  ThreadPool pool_;
  std::deque<Worker> workers_;
  Octaves octaves_;
  Size image_;
  std::vector<Tile> tiles_;
  std::vector<std::vector<Finding>> by_task_;
  std::vector<Finding> findings_;
  std::vector<Finding> spare_;
  std::array<std::vector<Box>, kFaceStages> boxes_;  // The first's best, and all of the others'.
  std::vector<Candidate> candidates_;
  SurvivorGrid grid_;
  FaceWork work_;
  std::vector<Face> faces_;
};

}  // namespace yolo
