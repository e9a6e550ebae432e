#include <set>
#include <tuple>

#include "fabrics/torus/torus.hpp"
#include "sim/messages/message_router.hpp"
#include "study/analysis/study_sketches.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_stages_drawn = 48;
constexpr double most_messages_routed = 1.5e6;
constexpr std::size_t most_senders_drawn = 64;
constexpr std::size_t most_arrows_drawn = 192;
constexpr std::int32_t longest_side_drawn = 16;

/// Roughly how many messages the drawn stages hold, going by the first and last rank of each op.
double messages_to_route(const Job& job) {
  double count = 0;
  std::vector<Message> messages;
  for (const Op& op : job.workload.ops) {
    const Schedule& schedule = *job.workload.patterns[op.pattern].schedule;
    std::vector<Stage> stages = schedule.stages();
    stages.resize(std::min(stages.size(), most_stages_drawn));
    for (const StepRange& range : step_ranges(stages)) {
      messages.clear();
      for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane) {
        if (range.steps_of(lane) == 0) continue;
        schedule.sends(lane, range.first_step, 0, messages);
        schedule.sends(lane, range.first_step, schedule.rank_count() - 1, messages);
      }
      double per_rank = 1;
      for (const Message& message : messages) per_rank += message.fanout / 2.0;
      count += per_rank * schedule.rank_count();
    }
  }
  return count;
}

/// The links of the planes through a torus's first chip.
class PlaneView {
 public:
  PlaneView(const Torus& torus, StepSketch& sketch)
      : grid_(torus.grid()),
        health_(torus.damages(), torus.link_count(), torus.shape().gpus()),
        sketch_(sketch) {
    const std::uint32_t axes = std::min(grid_.axis_count(), 3U);
    if (axes == 1) add_plane({0});
    for (std::uint32_t down = 1; down < axes; ++down) {
      for (std::uint32_t across = 0; across < down; ++across) add_plane({across, down});
    }
  }

  void add_loads(const std::vector<Bytes>& link_bytes, const Job& job,
                 StepSketch::Step& step) const {
    for (const LinkId link : links_) step.link_bytes.push_back(link_bytes[link]);
    if (job.placement[0] != 0) return;
    for (const auto& [rank, bytes] : step.load.partners)
      step.partners.push_back(job.placement[rank]);
  }

 private:
  void add_plane(const std::vector<std::uint32_t>& axes) {
    const auto side = [&](std::size_t at) {
      return at < axes.size() ? std::min(grid_.axes()[axes[at]].size, longest_side_drawn) : 1;
    };
    StepSketch::Plane plane{side(0), side(1)};
    for (const std::uint32_t axis : axes) plane.axes.push_back(grid_.axes()[axis].number);
    for (std::int32_t index = 0; index < side(0) * side(1); ++index) {
      TorusGrid::Vector coordinates{};
      coordinates[axes.back()] = index / side(0);
      coordinates[axes.front()] = index % side(0);
      plane.chips.push_back(chip_at(grid_.vertex_at(coordinates), axes));
    }
    sketch_.planes.push_back(std::move(plane));
  }

  StepSketch::Chip chip_at(GpuId gpu, const std::vector<std::uint32_t>& axes) {
    StepSketch::Chip chip{gpu, !health_.gpu_live(gpu)};
    for (const std::uint32_t axis : axes) {
      const GpuId behind = grid_.neighbour(gpu, axis, -1);
      for (const LinkId link :
           {outward(grid_.duplex(gpu, axis)), inward(grid_.duplex(behind, axis))}) {
        if (!health_.live(link)) sketch_.dead_links.push_back(links_.size());
        chip.links.push_back(links_.size());
        links_.push_back(link);
      }
    }
    return chip;
  }

  const TorusGrid& grid_;
  Health health_;
  StepSketch& sketch_;
  std::vector<LinkId> links_;
};

/// A sample of each step's messages, with the time that the busiest link on each one's path needs.
class RingView {
 public:
  RingView(const Fabric& fabric, const Job& job, const TimingOptions& model, StepSketch& sketch)
      : paths_(fabric, job.placement, model),
        sender_stride_(
            sketch.ranks <= most_senders_drawn ? 1 : (sketch.ranks / most_senders_drawn + 1) | 1U),
        sketch_(sketch) {}

  /// Keeps the step's first message between each pair of ranks, of the senders drawn.
  void note(const BoundOp& op, const UnicastMessage& message) {
    if (op.members[message.from].number() % sender_stride_ != 0) return;
    if (pairs_.emplace(op.index, message.from, message.to).second) sent_.push_back({op, message});
  }

  void add_arrows(const std::vector<Bytes>& link_bytes, StepSketch::Step& step) {
    std::ranges::stable_sort(
        sent_, {}, [](const Sent& sent) { return std::pair(sent.op.index, sent.message.from); });
    // An odd stride does not keep picking the same partner out of each sender's few.
    const std::size_t stride = ((sent_.size() + most_arrows_drawn - 1) / most_arrows_drawn) | 1U;
    if (stride > 1 || sender_stride_ > 1) sketch_.sampled = true;
    for (std::size_t at = 0; at < sent_.size(); at += stride) {
      const auto& [op, message] = sent_[at];
      step.arrows.push_back({op.members[message.from].number(), op.members[message.to].number(),
                             message.size, busiest_on_path(sent_[at], link_bytes)});
    }
    sent_.clear();
    pairs_.clear();
  }

 private:
  struct Sent {
    BoundOp op;
    UnicastMessage message;
  };

  /// An adaptive router's choices cannot be replayed for a sample, so it sees an idle fabric.
  Duration busiest_on_path(const Sent& sent, const std::vector<Bytes>& link_bytes) {
    Duration most;
    const Route* const route = paths_.route(sent.op, sent.message);
    if (route == nullptr) return most;
    for (const LinkShare& share : route->links) {
      most = std::max(most, link_bytes[share.link] / paths_.router().rate(share.link));
    }
    return most;
  }

  MessageRouter paths_;
  std::size_t sender_stride_;
  StepSketch& sketch_;
  std::vector<Sent> sent_;
  std::set<std::tuple<std::uint32_t, Rank, Rank>> pairs_;  ///< With the op that joins them
};

StepSketch sketch_job(const Topology& fabric, const Job& job, const TimingOptions& model) {
  StepSketch sketch{job.size, job.placement.size(), job.step_count};
  std::optional<PlaneView> planes;
  if (const auto* torus = dynamic_cast<const Torus*>(&fabric)) planes.emplace(*torus, sketch);
  RingView ring(fabric, job, model, sketch);
  const auto note_message = [&](const BoundOp& op, const UnicastMessage& message) {
    if (!planes) ring.note(op, message);
  };
  const auto add_step = [&](const StepLoad& load, const std::vector<Bytes>& link_bytes) {
    if (load.busiest_link.empty()) return true;
    StepSketch::Step& step = sketch.steps.emplace_back(StepSketch::Step{load});
    if (planes) {
      planes->add_loads(link_bytes, job, step);
    } else {
      ring.add_arrows(link_bytes, step);
    }
    return sketch.steps.size() < most_stages_drawn;
  };
  for_each_step_load(fabric, job, model, /*watched=*/0, add_step, note_message);
  return sketch;
}

}  // namespace

std::optional<StepSketch> StepSketcher::sketch(const Scenario& scenario, const Subject& ran) {
  --attempts_left_;
  WorkloadSpec workload = scenario.workload;
  auto* const listed = std::get_if<OpsSpec>(&workload.kind);
  if (listed == nullptr || listed->ops.size() != 1) return {};
  std::optional<Request>& request = listed->ops[0].request;
  if (!request || request->algorithm == auto_algorithm) return {};
  if (request->algorithm == best_algorithm) {
    request->algorithm = ran.algorithm;
    request->inter_node = ran.inter_node;
  }
  try {
    const std::unique_ptr<Topology> fabric = build_topology(scenario.fabric);
    const Job job = plan_steps(workload, *fabric, scenario.model, scenario.profile).front();
    const double messages = messages_to_route(job);
    if (messages > std::min(most_messages_routed, messages_left_)) return {};
    messages_left_ -= messages;
    StepSketch drawn = sketch_job(*fabric, job, scenario.model);
    if (drawn.steps.empty()) return {};
    for (const StepSketch::Step& step : drawn.steps) {
      marks_left_ -= static_cast<double>(step.arrows.size() + step.link_bytes.size());
    }
    return drawn;
  } catch (const Unreachable&) {
    return {};  // A link that is down at first, and comes back
  } catch (const Refusal&) {
    return {};  // It was run on a larger machine
  }
}

}  // namespace fabricsim
