// Usage: cameras MODEL IMAGE...
//
// One model serves a thread for each camera, for which an image stands in.
#include <future>
#include <iostream>
#include <vector>
#include <yolo/yolo.hpp>

namespace {

std::size_t count_objects(const yolo::Model& model, const char* camera) {
  yolo::Session session(model, 2);
  const yolo::Image frame = yolo::Image::read(camera);
  return session.detect(frame).size();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw yolo::Error("usage: cameras MODEL IMAGE...");
  const yolo::Model model = yolo::Model::load(argv[1]);
  const std::vector<const char*> cameras(argv + 2, argv + argc);
  std::vector<std::future<std::size_t>> counts;
  counts.reserve(cameras.size());
  for (const char* camera : cameras)
    counts.push_back(std::async(std::launch::async, count_objects, model, camera));
  for (std::future<std::size_t>& count : counts) std::cout << count.get() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
