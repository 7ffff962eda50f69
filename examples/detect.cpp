// Usage: detect-cpp MODEL IMAGE
#include <cstdio>
#include <string>
#include <yolo/yolo.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw yolo::Error("usage: detect-cpp MODEL IMAGE");
  const yolo::Model model = yolo::Model::load(argv[1]);
  yolo::Session session(model);
  const yolo::Image image = yolo::Image::read(argv[2], model.input_shape().channels == 1);
  for (const auto& [class_id, label, score, box] : session.detect(image)) {
    std::printf("%s %.6f %.2f %.2f %.2f %.2f\n", std::string(label).c_str(), score, box.x_min,
                box.y_min, box.x_max, box.y_max);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
