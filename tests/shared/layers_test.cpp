// Whole published networks with the rarer layers, through the public interface.
#include "shared/expected.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

Session with_random_weights(const char* cfg, int side) {
  ModelOptions options;
  options.random_weights = options.low_memory = true;
  options.size = {side, side};
  return Session(Model::load(shared_path("data/cfg") / cfg, options), 1);
}

Image small_photo() { return Image::read(shared_path("data/images/faces/no-faces.jpg")); }

TEST_CASE("ResNet-50 gives the five likeliest of its thousand classes") {
  Session session = with_random_weights("pjreddie/resnet50.cfg", 64);
  const std::vector<Classification> top = session.classify(small_photo());
  std::vector<float> all = session.outputs().at(0).values;
  REQUIRE(top.size() == 5);
  REQUIRE(all.size() == 1000);
  CHECK(all[top.front().class_id] == top.front().score);
  std::sort(all.rbegin(), all.rend());
  for (std::size_t rank = 0; rank < top.size(); ++rank) CHECK(top[rank].score == all[rank]);
}

TEST_CASE("a classifier with a tree multiplies its probabilities down from the root") {
  Session session(Model::load(shared_path("data/expected/layers/softmax-tree.cfg")), 1);
  const std::vector<Classification> top = session.classify(small_photo(), {9});
  const std::vector<float> among_siblings = session.outputs().at(0).values;
  const auto grandchild = std::find_if(top.begin(), top.end(),
                                       [](const Classification& one) { return one.class_id == 7; });
  REQUIRE(grandchild != top.end());
  CHECK(grandchild->score / (among_siblings[0] * among_siblings[2] * among_siblings[7]) ==
        doctest::Approx(1));
}

}  // namespace
}  // namespace yolo::test
