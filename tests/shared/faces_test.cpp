// The face cascade with its authors' weights.
#include "base/text.hpp"
#include "formats/npy.hpp"
#include "reference/planes.hpp"
#include "shared/expected.hpp"
#include "support/graphs.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

const fs::path& imported_cascade() {
  static const TemporaryFolder folder;
  static const Outcome outcome = run(
      {project_path("tools/import-mtcnn"), shared_path("data/models/mtcnn/caffe"), folder.path()});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return folder.path();
}

fs::path face_picture(const std::string& name) { return shared_path("data/images/faces") / name; }

// Caffe's layers on the original blobs, which know nothing of the importer or the cfgs.
struct CaffeNet {
  using Planes = reference::Planes<const float>;
  std::string name;

  std::vector<float> blob(const std::string& layer, const char* kind) const {
    const fs::path file =
        shared_path("data/models/mtcnn") / text(name, '.', layer, '.', kind, ".npy");
    return parse_npy(contents(file), file).as<float>();
  }

  template <class Formula>
  static Tensor tensor_of(const Shape& shape, const Formula& formula) {
    Tensor tensor{shape, std::vector<float>(shape.count())};
    reference::Planes<float>{tensor.values.data(), shape}.fill(formula);
    return tensor;
  }

  static Tensor transposed(const Tensor& tensor, float gain = 1, float offset = 0) {
    const Planes from{tensor.values.data(), tensor.shape};
    return tensor_of(
        {from.shape.channels, from.shape.width, from.shape.height},
        [&](int channel, int x, int y) { return from(channel, y, x) * gain + offset; });
  }

  // A connected layer too, whose window is its whole input.
  Tensor convolve(const Tensor& input, const std::string& layer, bool prelu) const {
    const std::vector<float> weights = blob("conv" + layer, "weight");
    const std::vector<float> bias = blob("conv" + layer, "bias");
    const std::vector<float> slopes =
        prelu ? blob("prelu" + layer, "slope") : std::vector(bias.size(), 1.F);
    const std::size_t length = weights.size() / bias.size();
    const auto side = static_cast<int>(std::lround(std::sqrt(length / input.shape.channels)));
    const Planes from{input.values.data(), input.shape};
    return tensor_of(
        {static_cast<int>(bias.size()), from.shape.height - side + 1, from.shape.width - side + 1},
        [&](int filter, int y, int x) {
          double sum = bias[filter];
          const float* weight = &weights[filter * length];
          for (int channel = 0; channel < from.shape.channels; ++channel) {
            for (int tap = 0; tap < side * side; ++tap)
              sum += *weight++ * from(channel, y + tap / side, x + tap % side);
          }
          return static_cast<float>(sum > 0 ? sum : sum * slopes[filter]);
        });
  }

  static Tensor pool(const Tensor& input, int size) {
    const Planes from{input.values.data(), input.shape};
    const auto outputs = [&](int inputs) {
      return static_cast<int>(std::ceil((inputs - size) / 2.0)) + 1;
    };
    return tensor_of({from.shape.channels, outputs(from.shape.height), outputs(from.shape.width)},
                     [&](int channel, int y, int x) {
                       float largest = -INFINITY;
                       for (int tap = 0; tap < size * size; ++tap) {
                         if (from.contains(2 * y + tap / size, 2 * x + tap % size))
                           largest = std::max(
                               largest, from(channel, 2 * y + tap / size, 2 * x + tap % size));
                       }
                       return largest;
                     });
  }

  // `pools` has the size of the pool after each layer, or 0.
  std::vector<Tensor> outputs(const Tensor& picture, const std::vector<int>& pools,
                              int heads) const {
    Tensor tensor = transposed(picture, 255.F / 128, -127.5F / 128);
    int layer = 1;
    for (const int size : pools) {
      tensor = convolve(tensor, text(layer++), true);
      if (size > 0) tensor = pool(tensor, size);
    }
    std::vector<Tensor> found;
    for (int head = 1; head <= heads; ++head)
      found.push_back(transposed(convolve(tensor, text(layer, '_', head), false)));
    const Tensor logits = found.front();
    const Planes logit{logits.values.data(), logits.shape};
    found.front() = tensor_of(logits.shape, [&](int channel, int y, int x) {
      return 1 / (1 + std::exp(logit(1 - channel, y, x) - logit(channel, y, x)));
    });
    return found;
  }
};

TEST_CASE("each stage of the cascade matches Caffe's arithmetic on the original blobs") {
  const std::vector<std::vector<int>> pools = {{2, 0, 0}, {3, 3, 0, 0}, {3, 3, 2, 0, 0}};
  auto inputs = FaceSession(FaceModel::load(imported_cascade()), 1)
                    .stage_inputs(Image::read(face_picture("zhang-test2.jpg")), 1);
  inputs[0] = {Random(1).tensor({3, 17, 26})};
  for (int stage = 0; stage < kFaceStages; ++stage) {
    const Tensor& input = inputs[stage].at(0);
    const auto expected =
        CaffeNet{kFaceStageNames[stage]}.outputs(input, pools[stage], stage == 2 ? 3 : 2);
    for (const std::string& isa : instruction_sets()) {
      INFO("stage ", stage, " on ", isa);
      ModelOptions options;
      options.isa = isa;
      options.size = {input.shape.width, input.shape.height};
      Session session(Model::load(FaceModel::stage_file(imported_cascade(), stage), options), 1);
      session.set_input(input);
      session.forward();
      const std::vector<Tensor> outputs = session.outputs();
      REQUIRE(outputs.size() == expected.size());
      for (std::size_t at = 0; at < outputs.size(); ++at)
        CHECK(relative_error(outputs[at], expected[at]) < 1e-4F);
    }
  }
}

// Returns the number of faces, of which the best must be the published one.
std::size_t check_published_face(const fs::path& model) {
  const Outcome outcome =
      run_cli({"faces", "-m", model, face_picture("ivan.jpg"), face_picture("no-faces.jpg")});
  const std::vector<std::string> lines = split_lines(outcome.out);
  REQUIRE_MESSAGE(lines.size() == 2, outcome.err);
  CHECK(Json::parse(lines[1])["detections"] == Json::array());
  const Json found = Json::parse(lines[0])["detections"];
  REQUIRE(!found.empty());

  const Json wanted = read_json(face_picture("expected.json"))["ivan.jpg"]["faces"][0];
  const auto [x, y, width, height] = wanted["box"].get<std::array<double, 4>>();
  const auto [left, top, right, bottom] = found[0]["box"].get<std::array<double, 4>>();
  const double shared = std::max(std::min(x + width, right) - std::max(x, left), 0.0) *
                        (std::min(y + height, bottom) - std::max(y, top));
  CHECK(shared / (width * height + (right - left) * (bottom - top) - shared) > 0.8);
  int index = 0;
  for (const char* name : {"left_eye", "right_eye", "nose", "mouth_left", "mouth_right"}) {
    const auto point = found[0]["landmarks"][index++].get<std::array<double, 2>>();
    const auto published = wanted["keypoints"][name].get<std::array<double, 2>>();
    CHECK(std::hypot(point[0] - published[0], point[1] - published[1]) < 3);
  }
  return found.size();
}

TEST_CASE("the cascade finds the published face, in float and in int8") {
  CHECK(check_published_face(imported_cascade()) == 1);
  const TemporaryFolder folder;
  const Outcome outcome =
      run_cli({"quantize", "-m", imported_cascade(), "--calib", face_picture("zhang-test1.jpg"),
               face_picture("office5.jpg"), "-o", folder / "int8", "--fast"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  // A false candidate lies close to the second threshold, and some calibrations let it through.
  CHECK(check_published_face(folder / "int8") <= 2);
}

TEST_CASE("the importer names a damaged model, and replaces no file") {
  const TemporaryFolder folder;
  const fs::path source = shared_path("data/models/mtcnn/caffe");
  const auto complaint = [&](const fs::path& from) {
    return run({project_path("tools/import-mtcnn"), from, folder / "out"}).err;
  };
  folder.write("det1.caffemodel", contents(source / "det1.caffemodel").substr(0, 9000));
  CHECK_CONTAINS(complaint(folder.path()), "det1.caffemodel: it is cut short");
  folder.write("det1.caffemodel", contents(source / "det2.caffemodel"));
  CHECK_CONTAINS(complaint(folder.path()),
                 "det1.caffemodel: it has no layer conv1 of MTCNN's size");
  folder.write("out/onet.weights", "mine");
  CHECK_CONTAINS(complaint(source), "onet.weights exists and differs");
  CHECK(contents(folder / "out/onet.weights") == "mine");
  CHECK(!fs::exists(folder / "out/pnet.cfg"));
}

}  // namespace
}  // namespace yolo::test
