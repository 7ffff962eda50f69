#include "measure/profile.hpp"

#include <utility>

#include "api/model_files.hpp"
#include "base/text.hpp"
#include "detect/detector.hpp"
#include "runtime/executor.hpp"

namespace yolo {
namespace {

constexpr int kFrameTrack = 0;  // Each thread's comes after it.

std::uint64_t bytes_of(const Slot& slot) {
  return slot.ring > 0 ? 0 : std::uint64_t{1} * slot.shape.count() * slot.value_bytes;
}

std::vector<StepProfile> describe_steps(const Plan& plan) {
  const Graph& graph = plan.graph();
  std::vector<StepProfile> steps;
  std::vector<bool> counted(graph.size());  // A layer's later steps only activate or convert.
  bool fed = false;
  for (const Step& step : plan.steps()) {
    const bool computes = step.layer != kNetworkInput && !counted[step.layer];
    std::uint64_t bytes = bytes_of(step.output) + step.op->weight_bytes();
    for (const Slot& input : step.inputs) bytes += bytes_of(input);
    if (computes && step.op->weight_bytes() == 0) {
      bytes += std::uint64_t{1} * graph.weight_count(step.layer) *
               (graph.integers ? sizeof(std::int16_t) : sizeof(float));
    }
    if (!std::exchange(fed, step.stream.has_value()))
      steps.push_back({step.layer, 0, "", {}, 0, 0});
    StepProfile& row = steps.back();  // The steps of a chain take turns, and share one.
    row.last_layer = step.result;
    row.kernel += (row.kernel.empty() ? "" : " > ") + step.op->name();
    row.shape = step.output.shape;
    row.multiply_adds += computes ? graph.multiply_adds(step.layer) : 0;
    row.bytes += bytes;
    if (computes) counted[step.layer] = true;
  }
  return steps;
}

}  // namespace

std::string StepProfile::layers() const {
  if (layer == kNetworkInput) return "input";
  return last_layer == layer ? text(layer)
                             : text(layer, last_layer == layer + 1 ? '+' : '-', last_layer);
}

struct Profiler::State {
  std::vector<std::string> labels;
  Plan plan;
  Executor executor;
  Resizer resizer;
  Detector detector{plan.graph(), labels};
  std::vector<View> raw_heads;
  Profile blank;
  Profile profile;
  bool tracing = true;

  // The latest forward pass. It is recorded afterwards, to keep that work from between the steps.
  std::vector<SteadyClock::time_point> step_edges;
  std::vector<std::vector<TaskTime>> tasks;

  State(ModelFiles files, const ModelOptions& options, int threads)
      : labels(std::move(files.labels)),
        plan([&] {
          const PlanOptions planning = plan_options(files.network.graph, options);
          return Plan(std::move(files.network.graph), planning);
        }()),
        executor(plan, threads) {
    ThreadPool pool(threads);
    plan.pack(pool);
    for (std::size_t index = 0; index < plan.graph().heads().size(); ++index)
      raw_heads.push_back(executor.output(index));
    blank.steps = describe_steps(plan);
    tasks.resize(blank.steps.size());
    step_edges.resize(tasks.size() + 1);
    blank.trace.tracks = {"frames"};
    for (int thread = 0; thread < threads; ++thread)
      blank.trace.tracks.push_back(text("thread ", thread));
  }

  void add_slice(Trace::Slice slice) {
    if (tracing) profile.trace.slices.push_back(std::move(slice));
  }

  template <class Action>
  void stage(const char* name, Timings& timings, const Action& action) {
    const auto start = SteadyClock::now();
    action();
    const auto end = SteadyClock::now();
    timings.add(end - start);
    add_slice({name, kFrameTrack, start, end});
  }

  void forward() {
    stage("network", profile.network, [&] {
      step_edges.front() = SteadyClock::now();
      for (std::size_t step = 0, row = 0; row < tasks.size(); ++step) {
        if (plan.steps()[step].stream) continue;
        executor.run_step(step, tasks[row]);
        step_edges[++row] = SteadyClock::now();
      }
    });
  }

  void finish_frame() {
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      StepProfile& step = profile.steps[index];
      step.timings.add(step_edges[index + 1] - step_edges[index]);
      if (!tracing) continue;
      const std::string name = text(step.layers(), ' ', step.kernel);
      add_slice({name,
                 kFrameTrack,
                 step_edges[index],
                 step_edges[index + 1],
                 {{"multiply_adds", step.multiply_adds}, {"bytes", step.bytes}}});
      for (const TaskTime& task : tasks[index])
        add_slice({name, kFrameTrack + 1 + task.thread, task.start, task.end});
    }
    tracing = profile.network.count() < Profile::kTracedFrames;
  }
};

Profiler::Profiler(const std::filesystem::path& path, const ModelOptions& options)
    : state_(std::make_unique<State>(read_model(path, options, Weights::kForPlanning), options,
                                     thread_count(options.threads))) {
  state_->blank.trace.title = path.filename().string();
  state_->profile = state_->blank;
}

Profiler::~Profiler() = default;

void Profiler::set_input(const Tensor& input) { state_->executor.set_input(input); }

void Profiler::forward() {
  state_->forward();
  state_->finish_frame();
}

void Profiler::run(std::string_view encoded) {
  State& state = *state_;
  const Shape& shape = state.plan.graph().input;
  const DetectOptions options;
  Image image(1, 1);
  state.stage("decode", state.profile.decode,
              [&] { image = Image::decode(encoded, shape.channels == 1); });
  state.stage("resize", state.profile.resize, [&] {
    state.resizer.resize(image, state.detector.fit(options), options.resize, shape,
                         reinterpret_cast<float*>(state.executor.input().data));
  });
  state.forward();
  if (state.detector.has_heads()) {
    state.stage("suppress", state.profile.suppress, [&] {
      state.detector.detect(state.raw_heads, {image.width(), image.height()}, options);
    });
  }
  state.finish_frame();
}

Profile Profiler::take() {
  state_->tracing = true;
  return std::exchange(state_->profile, state_->blank);
}

}  // namespace yolo
